# @package _global_
# Shorthand for algo=ddpg goals=hgg
defaults:
  - ddpg
  - _self_
  - override /goals: hgg

algo:
  name: ddpg
