# @package _global_
# Move a point to the far corner of a square
defaults:
  - _base
  - _self_

env:
  id: Plane-v0
  goal_task: true
  num_envs: 4
