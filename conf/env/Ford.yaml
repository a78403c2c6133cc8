# @package _global_
# Cross a river by a risky ford or a distant bridge
defaults:
  - _base
  - _self_

steps: 40_000
eval: {every: 5_000}
env:
  id: Ford-v0
  goal_task: true
  num_envs: 4
