# @package _global_
# Rock a car up a hill with a continuous force
defaults:
  - _base
  - _self_

env:
  id: MountainCarContinuous-v0
  goal_task: false
