- when: {family: adversarial_imitation, env: Pendulum}
  set:
    algo: {gamma: 0.95, lr: 2e-3, lr_schedule: linear}

# The policy first learns to escape a negative reward by falling, and takes long to unlearn that.
- when: {family: gail, env: CartPole}
  set: {steps: 400_000}

- when: {family: adversarial_imitation, env: [Hopper, HalfCheetah]}
  set:
    steps: 1_000_000
    eval: {every: 50_000, episodes: 5}
    algo: {rollout: 2048, lr_schedule: linear}

# While the discriminator is winning, a reward of either sign is negative, and falling escapes it.
- when: {family: gail, env: [Hopper, Walker2d, Ant, Humanoid], reward: adversarial}
  set:
    reward: {form: gaifo}

# Under constant noise, the greedy policy comes to fall in states that noisy play never visits.
- when: {family: vdi, env: [Hopper, HalfCheetah]}
  set:
    steps: 150_000
    eval: {every: 10_000, episodes: 5}
    algo: {lr_schedule: linear, explore: {final_scale: 0.2, decay_fraction: 0.7}}

# A density says nothing of states never visited, and only held actions swing the pendulum up.
- when: {family: vdi, env: Pendulum}
  set:
    steps: 30_000
    eval: {every: 2_500}
    algo:
      hidden: [64, 64]
      batch_size: 128
      gamma: 0.97
      lr_schedule: linear
      learning_starts: 4_000
      updates_per_step: 0.4
      explore: {epsilon: 0.3, hold: 12, final_scale: 0.3}

- when: {family: cloning, goal_task: true}
  set:
    algo: {inputs: {clip: 5.0, goal_offset: true}}

- when: {family: bc, env: Fetch*}
  set:
    steps: 20_000
    eval: {every: 5_000, episodes: 20}
    algo: {hidden: [192, 192, 192]}

- when: {family: uvd, env: [FetchPush*, FetchSlide*]}
  set:
    steps: 300_000
    env: {num_envs: 4}
    eval: {episodes: 20}
    algo:
      hidden: [128, 128, 128]
      goal_dimensions: 2
      density: {noise: 0.8, updates_per_step: 0.03}
      density_weight: 40
      nearby_goals: 0.8
      nearby_spread: 1.6
      swapped_goals: 0.0
      action_penalty: 0.1
      updates_per_step: 0.4
      learning_starts: 4_000
      round_steps: 200

# Shared, because the two learners are compared here.
- when: {family: [uvd, td3], env: Ford}
  set:
    steps: 40_000
    env: {num_envs: 4}
    eval: {every: 5_000, episodes: 50}
    algo:
      hidden: [64, 64, 64]
      batch_size: 128
      gamma: 0.95
      n_step: 1
      lr: 2e-3
      lr_schedule: linear
      updates_per_step: 0.5
      policy_delay: 2
      action_penalty: 0.003
      output_penalty: 1e-3  # wading is found first, and a saturated tanh would keep to it
      target_noise: 0.0
      learning_starts: 6_000
      round_steps: 100
      explore: {epsilon: 0.4, hold: 3}

- when: {family: uvd, env: Ford}
  set:
    algo: {density: {updates_per_step: 0.05}}
