# @package _global_
# Strike a puck to a far line
defaults:
  - _fetch_puck
  - _self_

env:
  id: FetchSlideInterval-v0
