# @package _global_
# FetchReach with far goals
defaults:
  - _fetch_gripper
  - _self_

steps: 5_000
eval: {every: 1_000}
env:
  id: FetchReachInterval-v0
