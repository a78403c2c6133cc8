# @package _global_
# Learn from real steps alone
defaults:
  - /schema@rollouts: rl_train.core.settings.Part
