# @package _global_
# Only the learner's loss trains an encoder
defaults:
  - /schema@represent: rl_train.core.settings.Part
