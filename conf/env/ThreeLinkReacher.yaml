# @package _global_
# Bring a planar arm's fingertip to a point
defaults:
  - _base
  - _self_

steps: 50_000
eval: {every: 5_000}
env:
  id: ThreeLinkReacher-v0
  goal_task: true
