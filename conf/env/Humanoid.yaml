# @package _global_
# Walk with a humanoid body
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: Humanoid-v5
  goal_task: false
