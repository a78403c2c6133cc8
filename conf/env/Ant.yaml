# @package _global_
# Walk on four legs
defaults:
  - _base
  - _self_

env:
  id: Ant-v5
  goal_task: false
