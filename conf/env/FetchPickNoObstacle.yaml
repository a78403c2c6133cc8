# @package _global_
# Lift a cube to a far goal in the air
defaults:
  - _fetch_object
  - _self_

steps: 500_000
eval: {every: 20_000}
env:
  id: FetchPickNoObstacle-v0
