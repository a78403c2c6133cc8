# @package _global_
# Move a two-link arm to a target
defaults:
  - _base
  - _self_

env:
  id: Reacher-v5
  goal_task: false
