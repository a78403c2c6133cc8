# The networks and schedule of DDPG+HER in Ren et al. 2019: 20 updates and one target step for
# each 50-step episode. conf/experiment/ has the settings for longer ones.
- when: {family: off_policy_actor_critic, goal_task: true}
  set:
    env: {num_envs: 1}
    eval: {every: 25_000, episodes: 100}
    algo:
      lr: 1e-3
      critic_lr: null
      gamma: 0.98
      hidden: [256, 256, 256]
      init: xavier
      batch_size: 256
      round_steps: 50
      updates_per_step: 0.4
      tau: 0.05
      target_every: 20
      inputs: {normalise: true, clip: 5.0, min_std: 0.01}

- when: {family: deterministic_policy, goal_task: true}
  set:
    algo:
      action_penalty: 1.0
      explore: {epsilon: 0.3, sigma: 0.2, correlation: 0.0}
