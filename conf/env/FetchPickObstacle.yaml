# @package _global_
# Lift a cube over a wall
defaults:
  - _fetch_walls
  - _self_

steps: 500_000
eval: {every: 20_000}
env:
  id: FetchPickObstacle-v0
