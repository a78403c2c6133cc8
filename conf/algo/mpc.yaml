# @package _global_
# Shorthand for algo=pets
defaults:
  - pets
  - _self_

algo:
  name: pets
