# @package _global_
# Walk to the far end, with no reward on the way
defaults:
  - _base
  - _self_

env:
  id: Corridor-v0
  goal_task: false
