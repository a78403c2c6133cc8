# @package _global_
# Move the gripper to a goal
defaults:
  - _fetch_gripper
  - _self_

steps: 5_000
eval: {every: 1_000}
env:
  id: FetchReach-v4
