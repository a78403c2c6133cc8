# @package _global_
# GAIL from observations alone; needs demos=
defaults:
  - gail
  - _self_

reward:
  sees: next_obs
