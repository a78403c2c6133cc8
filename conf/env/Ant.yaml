# @package _global_
# Walk on four legs
defaults:
  - _base
  - _self_

steps: 1_000_000
eval: {every: 20_000}
env:
  id: Ant-v5
  goal_task: false
