# @package _global_
# Fetch among walls: positions matter, and every layout is alike left and right
defaults:
  - _base
  - _self_

env:
  goal_task: true
  num_envs: 4
  knowledge:
    symmetries:
      - centre: 0.75  # y; the entries are listed in _fetch_object.yaml
        reflect: {observation: [1, 4], goal: [1]}
        negate: [7, 11, 13, 15, 17, 19, 21]
        action: [1]
