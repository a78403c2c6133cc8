# @package _global_
# Swing a two-link arm up with three actions
defaults:
  - _base
  - _self_

env:
  id: Acrobot-v1
  goal_task: false
