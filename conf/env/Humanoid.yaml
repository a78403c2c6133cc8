# @package _global_
# Walk with a humanoid body
defaults:
  - _base
  - _self_

env:
  id: Humanoid-v5
  goal_task: false
