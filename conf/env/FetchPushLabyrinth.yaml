# @package _global_
# Push a cube out of one bay and into the next
defaults:
  - _fetch_walls
  - _self_

env:
  id: FetchPushLabyrinth-v0
