# @package _global_
# Move the gripper to a goal
defaults:
  - _fetch_gripper
  - _self_

env:
  id: FetchReach-v4
