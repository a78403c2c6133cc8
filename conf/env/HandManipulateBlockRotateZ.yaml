# @package _global_
# Turn a block in the hand about the vertical
defaults:
  - _base
  - _self_

env:
  id: HandManipulateBlockRotateZ-v1
  goal_task: true
