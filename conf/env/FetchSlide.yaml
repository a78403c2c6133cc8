# @package _global_
# Strike a puck so that it stops at a goal out of reach
defaults:
  - _fetch_puck
  - _self_

steps: 300_000
eval: {every: 20_000}
env:
  id: FetchSlide-v4
