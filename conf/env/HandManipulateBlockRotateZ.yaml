# @package _global_
# Turn a block in the hand about the vertical
defaults:
  - _base
  - _self_

steps: 500_000
eval: {every: 20_000}
env:
  id: HandManipulateBlockRotateZ-v1
  goal_task: true
  num_envs: 4
