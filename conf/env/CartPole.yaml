# @package _global_
# Balance a pole with two actions
defaults:
  - _base
  - _self_

env:
  id: CartPole-v1
  goal_task: false
