# @package _global_
# A2C whose steps are shrunk into a trust region
defaults:
  - a2c
  - _self_

algo:
  trust_region: 0.01
  lr: 3e-3
