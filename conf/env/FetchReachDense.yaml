# @package _global_
# FetchReach, paying minus the distance
defaults:
  - _fetch_gripper
  - _self_

env:
  id: FetchReachDense-v4
