# @package _global_
# Run on two legs in a plane
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: HalfCheetah-v5
  goal_task: false
