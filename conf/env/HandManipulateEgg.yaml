# @package _global_
# Turn an egg in the hand to a pose
defaults:
  - _base
  - _self_

steps: 500_000
eval: {every: 20_000}
env:
  id: HandManipulateEgg-v1
  goal_task: true
  num_envs: 4
