# @package _global_
# Push a cube around a wall
defaults:
  - _fetch_walls
  - _self_

steps: 250_000
env:
  id: FetchPushObstacle-v0
