# @package _global_
# Walk on two legs in a plane
defaults:
  - _base
  - _self_

env:
  id: Walker2d-v5
  goal_task: false
