# @package _global_
# Rock a car up a hill with three actions
defaults:
  - _base
  - _self_

env:
  id: MountainCar-v0
  goal_task: false
