# @package _global_
# Walk an ant through a U-shaped maze
defaults:
  - _base
  - _self_

env:
  id: AntMaze_UMaze-v5
  goal_task: true
