# @package _global_
# Catch a falling ball, seen as a 10x5 image
defaults:
  - _base
  - _self_

env:
  id: Catch-v0
  goal_task: false
