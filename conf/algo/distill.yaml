# @package _global_
# A student learns the actions of algo.teacher on its own states
defaults:
  - /schema@algo: rl_train.algos.distill.config.DistillConfig
