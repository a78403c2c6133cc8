# @package _global_
# One learner's settings for comparing UVD with algo=td3 at the river
defaults:
  - override /env: Ford
  - override /algo: uvd

steps: 40_000
eval: {episodes: 50}
algo:
  hidden: [64, 64, 64]
  init: fan_in
  output_scale: 1.0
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
