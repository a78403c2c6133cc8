# @package _global_
# Swim with three links
defaults:
  - _base
  - _self_

env:
  id: Swimmer-v5
  goal_task: false
