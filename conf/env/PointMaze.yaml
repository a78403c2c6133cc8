# @package _global_
# Roll a ball through a U-shaped maze
defaults:
  - _base
  - _self_

steps: 60_000
env:
  id: PointMaze_UMaze-v3
  goal_task: true
