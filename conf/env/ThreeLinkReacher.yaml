# @package _global_
# Bring a planar arm's fingertip to a point
defaults:
  - _base
  - _self_

env:
  id: ThreeLinkReacher-v0
  goal_task: true
