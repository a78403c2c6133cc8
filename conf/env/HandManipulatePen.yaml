# @package _global_
# Turn a pen in the hand to a pose
defaults:
  - _base
  - _self_

env:
  id: HandManipulatePen-v1
  goal_task: true
