# @package _global_
# Strike a puck with an arm whose noise grows with effort
defaults:
  - _fetch_puck
  - _self_

steps: 300_000
eval: {every: 20_000}
env:
  id: FetchSlideNoisy-v0
