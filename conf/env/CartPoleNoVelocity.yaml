# @package _global_
# CartPole with velocities hidden, which takes memory
defaults:
  - _base
  - _self_

env:
  id: CartPoleNoVelocity-v0
  goal_task: false
