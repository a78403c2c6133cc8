# @package _global_
# Steer a boat into its dock
defaults:
  - _base
  - _self_

env:
  id: docking:Docking-v0
  kwargs:
    current: 0.05
