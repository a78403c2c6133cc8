# @package _global_
# Move a point to a target, seen as a 24x24 image
defaults:
  - _base
  - _self_

steps: 10_000
eval: {every: 1_000}
env:
  id: PixelPoint-v0
  goal_task: false
