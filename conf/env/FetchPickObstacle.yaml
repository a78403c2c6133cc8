# @package _global_
# Lift a cube over a wall
defaults:
  - _fetch_walls
  - _self_

env:
  id: FetchPickObstacle-v0
