# Where a learner departs from the rules of its wider families.
- when: {family: offline}
  set:
    steps: 50_000
    eval: {every: 10_000}

# Sums of several steps would rate the dataset's actions, and a penalty would pull away from them.
- when: {family: offline, goal_task: true}
  set:
    algo: {n_step: 1, action_penalty: 0.0}

- when: {family: td7}
  set:
    algo: {tau: 1.0, target_every: 50, hidden: [128, 128]}

# An update costs three of SAC's, and half as many still learn more from each step.
- when: {family: td7, goal_task: false, small: false}
  set:
    algo: {updates_per_step: 0.5}

- when: {family: td7, small: true}
  set:
    algo: {hidden: [64, 64], embedding: 32}

- when: {family: td7, goal_task: true}
  set:
    algo: {target_every: 20}

# Critics that have not yet fitted the new run's data would undo a trained actor.
- when: {family: [off_policy_actor_critic, simba_v2], warm_start: true}
  set:
    algo: {critic_warmup: 2_000}

# At the full rate, a trained policy is undone by fitting the new run's first few episodes.
- when: {family: [low_utd, simba_v2], goal_task: true, warm_start: true}
  set:
    algo: {lr: 3e-4, critic_warmup: 200}

- when: {objects: auto, warm_start: true}
  set:
    objects: {bonus: 0.0}
