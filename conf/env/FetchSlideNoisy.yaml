# @package _global_
# Strike a puck with an arm whose noise grows with effort
defaults:
  - _fetch_puck
  - _self_

env:
  id: FetchSlideNoisy-v0
