# @package _global_
# Turn a block in the hand to a pose
defaults:
  - _base
  - _self_

env:
  id: HandManipulateBlock-v1
  goal_task: true
