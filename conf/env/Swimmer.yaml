# @package _global_
# Swim with three links
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: Swimmer-v5
  goal_task: false
