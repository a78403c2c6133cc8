# @package _global_
# No such measures
defaults:
  - /schema@objects: rl_train.core.settings.Part
