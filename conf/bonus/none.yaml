# @package _global_
# The task's own reward alone
defaults:
  - /schema@bonus: rl_train.core.settings.Part
