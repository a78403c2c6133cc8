# @package _global_
# Strike a puck to a far line
defaults:
  - _fetch_puck
  - _self_

steps: 300_000
eval: {every: 20_000}
env:
  id: FetchSlideInterval-v0
