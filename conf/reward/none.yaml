# @package _global_
# Learn from the task's own reward
defaults:
  - /schema@reward: rl_train.core.settings.Part
