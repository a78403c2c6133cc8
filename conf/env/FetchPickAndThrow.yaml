# @package _global_
# Throw a cube into one of eight bins
defaults:
  - _fetch_walls
  - _self_

env:
  id: FetchPickAndThrow-v0
