# @package _global_
# HalfCheetah, with a cost for each step above 2 m/s
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: HalfCheetahSpeedLimit-v0
  goal_task: false
