# @package _global_
# Measures for an off-policy learner on a goal task with an object
defaults:
  - /schema@objects: rl_train.objects.config.ObjectsConfig
