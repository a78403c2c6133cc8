- when: {}
  set:
    env: {features: false, mirrors: false}
    device: {precision: fp32}

- when: {objects: auto}
  set:
    objects: {bonus: 0.0, replay_share: 0.0, filters: false}

# Our departures from the published methods.
- when: {family: [off_policy_actor_critic, simba_v2, value_based, policy_gradient, tdmpc2]}
  set:
    algo: {inputs: {robust: false}}

- when: {family: [off_policy_actor_critic, simba_v2, uvd]}
  set:
    algo: {penalties_end: null, task_units: false}

- when: {family: [a2c, trac, ppo, cppo, trpo, vmpo]}
  set:
    algo: {reward_clip: 10.0}

- when: {goals: [hgg, graph_hgg, goalgan]}
  set:
    goals: {paced: false}

- when: {goals: [hgg, graph_hgg, goalgan, mega]}
  set:
    goals: {patience: null}

- when: {planner: cem}
  set:
    planner: {min_spread_share: 1.0}
