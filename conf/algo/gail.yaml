# @package _global_
# PPO on a discriminator's reward; needs demos= with actions
defaults:
  - ppo
  - _self_
  - override /reward: adversarial

steps: 400_000
eval: {every: 20_000}
env:
  num_envs: 16
algo:
  rollout: 1024
  batch_size: 256
  epochs: 6
  lr: 1e-3
