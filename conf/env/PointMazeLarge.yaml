# @package _global_
# Roll a ball through a large maze
defaults:
  - _base
  - _self_

env:
  id: PointMaze_Large-v3
  goal_task: true
