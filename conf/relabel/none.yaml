# @package _global_
# Keep the goals that were pursued
defaults:
  - /schema@relabel: rl_train.core.settings.Part
