# @package _global_
# Fetch with no object
defaults:
  - _base
  - _self_

# Observation: gripper 0-2, fingers 3-4, gripper's velocity 5-7, fingers' velocity 8-9.
env:
  goal_task: true
  num_envs: 4
  knowledge:
    irrelevant:
      observation: [0, 1]
      goal: [0, 1]
    symmetries:
      - centre: 0.75  # y
        reflect: {observation: [1], goal: [1]}
        negate: [6]
        action: [1]
