# @package _global_
# Turn an egg in the hand to a pose
defaults:
  - _base
  - _self_

env:
  id: HandManipulateEgg-v1
  goal_task: true
