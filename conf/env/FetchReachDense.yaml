# @package _global_
# FetchReach, with minus the distance as reward
defaults:
  - _fetch_gripper
  - _self_

steps: 5_000
eval: {every: 1_000}
env:
  id: FetchReachDense-v4
