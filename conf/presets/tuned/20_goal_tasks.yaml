# The off-policy actor-critics on goal tasks. Later rules refine earlier ones.
- when: {family: off_policy_actor_critic, goal_task: true}
  set:
    eval: {episodes: 20}
    algo:
      lr: 1e-3
      gamma: 0.98
      hidden: [128, 128, 128]
      init: xavier
      output_scale: 0.1
      tau: 0.05
      inputs: {normalise: true, clip: 5.0, min_std: 0.01, goal_offset: true}

# With a horizon of 1 / (1 - gamma) as long as the episode, values settle too slowly.
- when: {family: off_policy_actor_critic, short_episodes: true}
  set:
    algo: {gamma: 0.95}

# A falling learning rate and quieter exploration steady the final policy.
- when: {family: low_utd, goal_task: true}
  set:
    algo:
      lr: 2e-3
      lr_schedule: linear
      batch_size: 128
      explore: {final_scale: 0.5}
      n_step: 3
      n_step_end: 0.8
      updates_per_step: 0.25
      round_steps: 200
      policy_delay: 1
      target_every: 1

# A dense reward needs no carrying back, and longer returns would only rate the exploring actions.
- when: {family: low_utd, dense_reward: true}
  set:
    algo: {n_step: 1}

# The lasso stops a critic from memorising the few early contacts by inputs that do not matter. Too
# much removes them all.
- when: {family: low_utd, goal_task: true, objects: auto}
  set:
    objects: {lasso: 0.02}

- when: {family: deterministic_policy, goal_task: true}
  set:
    algo:
      action_penalty: 0.3
      explore: {epsilon: 0.2, sigma: 0.2, hold: 2}

- when: {family: td3, goal_task: true}
  set:
    algo: {target_noise: 0.1, target_noise_clip: 0.3, updates_per_step: 0.4, policy_delay: 2}

- when: {family: [sac, redq, tqc, crossq], goal_task: true}
  set:
    algo:
      alpha: 0.05
      explore: {epsilon: 0.1, hold: 2}

# The models and UVD are compared on these tasks, with a plainer learner.
- when:
    family: low_utd
    env: &plain [Plane, Ford, ThreeLinkReacher, HalfCheetahTargetSpeed, HandReach]
  set:
    algo: {lr: 1e-3, lr_schedule: constant, batch_size: 256, explore: {final_scale: 1.0}}

- when: {family: td3, env: *plain}
  set:
    algo: {updates_per_step: 0.25, policy_delay: 1}

- when: {family: deterministic_policy, env: *plain}
  set:
    algo: {action_penalty: 0.05}

- when: {family: off_policy_actor_critic, env: Fetch*}
  set:
    steps: 60_000
    env: {num_envs: 4}
    algo: {gamma: 0.95, learning_starts: 2_000}

- when: {family: [sac, tqc, crossq], env: [FetchP*, FetchSlide*]}
  set:
    algo: {action_penalty: 0.3}

- when: {env: [FetchP*, FetchSlide*], replay: energy}
  set:
    replay: {share: 0.5}

- when: {family: off_policy_actor_critic, env: FetchReach*}
  set:
    steps: 5_000
    eval: {every: 1_000}
    algo: {learning_starts: 400, updates_per_step: 0.5}

- when: {family: td3, env: FetchPush}
  set: {steps: 30_000}

- when: {family: low_utd, env: [FetchPush, FetchPushDense], features: false}
  set: {steps: 80_000}

# A slower clock shrinks the kinetic term, so that lifts outweigh shoves, and the exponent lets
# the rare high lift outweigh many tumbles.
- when: {env: [FetchPickAndPlace, FetchPickAndPlaceDense], replay: energy}
  set:
    replay: {step_seconds: 0.4, exponent: 3}

# A strike decides the reward many steps later.
- when: {family: off_policy_actor_critic, env: FetchSlide*}
  set:
    steps: 300_000
    eval: {every: 20_000}
    algo: {gamma: 0.98, n_step: 4, explore: {final_scale: 0.25}}

# It must also be precise. With the usual action penalty and lasso, the puck stops short.
- when: {family: td3, env: FetchSlide*}
  set:
    algo: {lr: 1.5e-3, batch_size: 256, updates_per_step: 0.6, action_penalty: 0.05}

- when: {family: td3, env: FetchSlide*, objects: auto}
  set:
    objects: {lasso: 0.004}

- when: {family: off_policy_actor_critic, env: Hand*}
  set:
    steps: 500_000
    eval: {every: 20_000}
    env: {num_envs: 4}
    algo: {learning_starts: 2_000}

# The actions are joint positions, so any goal is a few steps away and needs a steady hand.
- when: {family: deterministic_policy, env: HandReach}
  set:
    steps: 200_000
    eval: {every: 10_000}
    algo:
      gamma: 0.9
      n_step: 2
      explore: {epsilon: 0.05, sigma: 0.15, hold: 3, final_scale: 0.3, decay_fraction: 0.5}

- when: {family: off_policy_actor_critic, env: PointMaze}
  set: {steps: 60_000}
