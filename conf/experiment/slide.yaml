# @package _global_
# TD3 tuned for striking a puck
defaults:
  - override /env: FetchSlide
  - override /algo: td3

# A strike decides the reward many steps later, and must be precise. With the usual action penalty
# and lasso, the puck stops short.
algo:
  gamma: 0.98
  n_step: 4
  lr: 1.5e-3
  batch_size: 256
  updates_per_step: 0.6
  learning_starts: 2_000
  action_penalty: 0.05
  explore: {final_scale: 0.25}
objects: {lasso: 0.004, lasso_steps: null}
