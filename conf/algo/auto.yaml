# @package _global_
# The strongest learner for the task's actions
defaults:
  - simba_v2  # until the task has been looked at
  - _self_

algo:
  name: auto
