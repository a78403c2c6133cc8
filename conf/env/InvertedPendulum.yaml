# @package _global_
# Balance a pole in MuJoCo
defaults:
  - _base
  - _self_

env:
  id: InvertedPendulum-v5
  goal_task: false
