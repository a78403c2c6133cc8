# @package _global_
# One action that pays and costs: the smallest constrained task
defaults:
  - _base
  - _self_

env:
  id: Budget-v0
  goal_task: false
