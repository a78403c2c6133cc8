# @package _global_
# FetchSlide, with minus the distance as reward
defaults:
  - _fetch_puck
  - _self_

steps: 300_000
eval: {every: 20_000}
env:
  id: FetchSlideDense-v4
