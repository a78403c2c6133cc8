# @package _global_
# Carry a cube to a goal on the table, and stack a second on it
defaults:
  - _base
  - _self_

steps: 1_500_000
eval: {every: 50_000}
# Entries 0-24 are listed in _fetch_object.yaml. The upper cube: position 25-27, from the gripper
# 28-30, angles 31-33, velocity 34-36 and spin 37-39.
env:
  id: FetchStack-v0
  goal_task: true
  num_envs: 4
  knowledge:
    irrelevant:
      observation: [0, 1, 3, 4, 11, 12, 13, 17, 18, 19, 25, 26, 31, 32, 33, 37, 38, 39]
      goal: [0, 1, 3, 4]
    symmetries:
      - centre: 0.75  # y
        reflect: {observation: [1, 4, 26], goal: [1, 4]}
        negate: [7, 11, 13, 15, 17, 19, 21, 29, 31, 33, 35, 37, 39]
        action: [1]
      - centre: 1.3  # x
        reflect: {observation: [0, 3, 25], goal: [0, 3]}
        negate: [6, 12, 13, 14, 18, 19, 20, 28, 32, 33, 34, 38, 39]
        action: [0]
