# @package _global_
# Balance a two-link pole in MuJoCo
defaults:
  - _base
  - _self_

env:
  id: InvertedDoublePendulum-v5
  goal_task: false
