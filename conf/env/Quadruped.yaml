# @package _global_
# Follow a commanded velocity on four legs, whatever the friction, load and delay
defaults:
  - _base
  - _self_

steps: 50_000
eval: {every: 10_000}
env:
  id: Quadruped-v0
  goal_task: false
  num_envs: 4
  log_info: [velocity_error, turn_error]
