# @package _global_
# The movement bonus of objects=, where that acts
defaults:
  - /schema@bonus: rl_train.rewards.bonus_config.AutoBonusConfig
