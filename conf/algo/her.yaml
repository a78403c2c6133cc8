# @package _global_
# Shorthand for algo=ddpg relabel=her
defaults:
  - ddpg
  - _self_
  - override /relabel: her

algo:
  name: ddpg
