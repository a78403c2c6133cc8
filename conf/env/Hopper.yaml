# @package _global_
# Hop on one leg
defaults:
  - _base
  - _self_

env:
  id: Hopper-v5
  goal_task: false
