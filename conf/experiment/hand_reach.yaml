# @package _global_
# TD3 tuned for placing the Shadow Hand's fingertips
defaults:
  - override /env: HandReach
  - override /algo: td3

# The actions are joint positions, so any goal is a few steps away and needs a steady hand.
algo:
  gamma: 0.9
  n_step: 2
  lr: 1e-3
  lr_schedule: constant
  batch_size: 256
  updates_per_step: 0.25
  policy_delay: 1
  learning_starts: 2_000
  action_penalty: 0.05
  explore: {epsilon: 0.05, sigma: 0.15, hold: 3, final_scale: 0.3, decay_fraction: 0.5}
