# @package _global_
# Explore towards the task's own goals
defaults:
  - /schema@goals: rl_train.core.settings.Part
