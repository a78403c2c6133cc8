# @package _global_
# Move a point to a goal behind a wall
defaults:
  - _base
  - _self_

env:
  id: PlaneWall-v0
  goal_task: true
  num_envs: 4
