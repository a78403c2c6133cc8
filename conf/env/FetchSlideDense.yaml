# @package _global_
# FetchSlide, paying minus the distance
defaults:
  - _fetch_puck
  - _self_

env:
  id: FetchSlideDense-v4
