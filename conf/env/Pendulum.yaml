# @package _global_
# Swing a pendulum upright
defaults:
  - _base
  - _self_

env:
  id: Pendulum-v1
  goal_task: false
