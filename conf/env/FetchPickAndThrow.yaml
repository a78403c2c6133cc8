# @package _global_
# Throw a cube into one of eight bins
defaults:
  - _fetch_walls
  - _self_

steps: 500_000
eval: {every: 20_000}
env:
  id: FetchPickAndThrow-v0
