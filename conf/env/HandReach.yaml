# @package _global_
# Bring the fingertips of a hand to their goals
defaults:
  - _base
  - _self_

steps: 200_000
env:
  id: HandReach-v3
  goal_task: true
  num_envs: 4
