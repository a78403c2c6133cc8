# @package _global_
# No simulator: the spaces come from demos=
defaults:
  - _base
  - _self_

env:
  id: none
  goal_task: false
