# @package _global_
# Run at a given speed, forwards or backwards
defaults:
  - _base
  - _self_

env:
  id: HalfCheetahTargetSpeed-v0
  goal_task: true
