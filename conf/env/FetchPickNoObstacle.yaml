# @package _global_
# Lift a cube to a far goal in the air
defaults:
  - _fetch_object
  - _self_

env:
  id: FetchPickNoObstacle-v0
