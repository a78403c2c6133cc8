# @package _global_
# Roll a ball through a medium maze
defaults:
  - _base
  - _self_

env:
  id: PointMaze_Medium-v3
  goal_task: true
