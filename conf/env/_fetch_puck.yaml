# @package _global_
# Fetch with a puck: the goals lie beyond the arm, so only left and right are alike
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
      observation: [1, 3, 4, 11, 12, 13, 17, 18, 19]  # the gripper's x stays: its reach is short
      goal: [0, 1]
    symmetries:
      - centre: 0.75  # y
        reflect: {observation: [1, 4], goal: [1]}
        negate: [7, 11, 13, 15, 17, 19, 21]
        action: [1]
