# @package _global_
# Swing a pendulum upright
defaults:
  - _base
  - _self_

steps: 20_000
eval: {every: 2_000}
env:
  id: Pendulum-v1
  goal_task: false
