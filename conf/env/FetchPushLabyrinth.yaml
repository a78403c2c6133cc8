# @package _global_
# Push a cube out of one bay and into the next
defaults:
  - _fetch_walls
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: FetchPushLabyrinth-v0
