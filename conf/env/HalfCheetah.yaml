# @package _global_
# Run on two legs in a plane
defaults:
  - _base
  - _self_

env:
  id: HalfCheetah-v5
  goal_task: false
