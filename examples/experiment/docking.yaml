# @package _global_
# Best-of-N learns to dock
defaults:
  - override /env: Docking
  - override /algo: best_of_n

steps: 2000
eval:
  every: 500
  episodes: 20
algo:
  lr: 0.003
  gamma: 0.8
  tau: 0.05
  hidden: [32, 32]
  batch_size: 64
  learning_starts: 400
