# TD7's fixed embeddings need whole copies, where the schedule of goal tasks has soft updates.
- when: {family: td7, goal_task: true}
  set:
    algo: {tau: 1.0}

# MBPO (Janner et al. 2019). The authors make 40 updates a step on HalfCheetah, and lengthen the
# rollouts on Hopper and Ant as the run goes on.
- when: {rollouts: model, goal_task: false, family: [low_utd, simba_v2]}
  set:
    algo: {updates_per_step: 20, learning_starts: 5_000}
    rollouts: {length: 1, starts_per_step: 400, capacity: 400_000, real_share: 0.05}
    model: {members: 7, elites: 5, hidden: [200, 200, 200, 200], lr: 1e-3, batch_size: 256}
