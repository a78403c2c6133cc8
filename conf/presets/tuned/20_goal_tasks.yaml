# The off-policy actor-critics on goal tasks. Later rules refine earlier ones.
- when: {family: [off_policy_actor_critic, simba_v2], goal_task: true}
  set:
    eval: {episodes: 20}
    algo:
      tau: 0.05
      inputs: {normalise: true, clip: 5.0, min_std: 0.01, goal_offset: true}

- when: {family: simba_v2, goal_task: true}
  set:
    algo:
      n_step: 3
      n_step_end: 0.8
      updates_per_step: 0.6
      round_steps: 200
      learning_starts: 1_000
      action_penalty: 0.05
      explore: {epsilon: 0.1, hold: 2}

- when: {family: off_policy_actor_critic, goal_task: true}
  set:
    algo:
      lr: 1e-3
      hidden: [128, 128, 128]
      init: xavier
      output_scale: 0.1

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
- when: {family: [low_utd, simba_v2], dense_reward: true}
  set:
    algo: {n_step: 1}

# The lasso stops a critic from memorising the few early contacts by inputs that do not matter. Too
# much removes them all, and a lasting one would hide where walls are.
- when: {family: low_utd, goal_task: true, objects: auto}
  set:
    objects: {lasso: 0.02, lasso_steps: 40_000}

- when: {family: simba_v2, goal_task: true, objects: auto}
  set:
    objects: {lasso: 0.05, lasso_steps: 40_000}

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
      action_penalty: 0.3
      explore: {epsilon: 0.1, hold: 2}

# Far from a goal values hardly differ, so the usual action penalty would leave the robot idle.
- when: {family: low_utd, goal_task: true, short_episodes: false}
  set:
    algo: {lr: 1.2e-3, batch_size: 256, explore: {final_scale: 0.25}}

- when: {family: low_utd, goal_task: true, short_episodes: false, dense_reward: false}
  set:
    algo: {action_penalty: 0.05}

# A task's budget counts on what is known of it.
- when: {family: [low_utd, simba_v2], goal_task: true, features: false}
  set:
    steps: ${larger:${task:steps},80000}

- when: {replay: energy}
  set:
    replay: {share: 0.5}
