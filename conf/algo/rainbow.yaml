# @package _global_
# C51 with dueling, noisy layers, n-step returns and prioritised replay
defaults:
  - c51
  - _self_
  - override /replay: prioritized

algo:
  dueling: true
  noisy: 0.5
  n_step: 3
