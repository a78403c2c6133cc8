# @package _global_
# FetchReach with far goals
defaults:
  - _fetch_gripper
  - _self_

env:
  id: FetchReachInterval-v0
