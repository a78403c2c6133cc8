# @package _global_
# Fetch with a cube: only offsets matter, and the table has two centre lines
defaults:
  - _base
  - _self_

# Observation: gripper 0-2, object 3-5, object from gripper 6-8, fingers 9-10, object's angles 11-13,
# its velocity 14-16 and spin 17-19, gripper's velocity 20-22, fingers' velocity 23-24.
env:
  goal_task: true
  num_envs: 4
  knowledge:
    irrelevant:
      observation: [0, 1, 3, 4, 11, 12, 13, 17, 18, 19]
      goal: [0, 1]
    symmetries:
      - centre: 0.75  # y
        reflect: {observation: [1, 4], goal: [1]}
        negate: [7, 11, 13, 15, 17, 19, 21]
        action: [1]
      - centre: 1.3  # x
        reflect: {observation: [0, 3], goal: [0]}
        negate: [6, 12, 13, 14, 18, 19, 20]
        action: [0]
