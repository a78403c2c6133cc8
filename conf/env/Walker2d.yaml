# @package _global_
# Walk on two legs in a plane
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: Walker2d-v5
  goal_task: false
