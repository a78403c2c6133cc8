# @package _global_
# Roll a ball from a corner of the large maze to its furthest cell
defaults:
  - _base
  - _self_

steps: 40_000
eval: {every: 5_000}
env:
  id: PointMaze_Large-v3
  goal_task: true
  kwargs:
    maze_map:  # Gymnasium-Robotics' large maze, with one cell to start in and one for the goal
      - [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
      - [1, r, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]
      - [1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1]
      - [1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]
      - [1, 0, 1, 1, 1, 1, 0, 1, 1, 1, 0, 1]
      - [1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 1]
      - [1, 1, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1]
      - [1, 0, 0, 1, 0, 0, 0, 1, 0, 0, g, 1]
      - [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
