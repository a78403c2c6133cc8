# @package _global_
# Run at a given speed, forwards or backwards
defaults:
  - _base
  - _self_

steps: 50_000
eval: {every: 5_000}
env:
  id: HalfCheetahTargetSpeed-v0
  goal_task: true
