# @package _global_
# Catch a falling ball, seen as a 10x5 image
defaults:
  - _base
  - _self_

steps: 10_000
eval: {every: 1_000}
env:
  id: Catch-v0
  goal_task: false
