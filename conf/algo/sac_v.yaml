# @package _global_
# SAC with a state-value network and a fixed temperature
defaults:
  - sac
  - _self_

algo:
  value_network: true
  learn_alpha: false
  reward_scale: 5.0
  output_penalty: 0.001
