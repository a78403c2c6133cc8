# @package _global_
# Ten steps of choosing the arm that a cue names
defaults:
  - _base
  - _self_

env:
  id: ContextualBandit-v0
  goal_task: false
