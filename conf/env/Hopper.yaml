# @package _global_
# Hop on one leg
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: Hopper-v5
  goal_task: false
