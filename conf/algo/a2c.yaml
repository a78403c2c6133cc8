# @package _global_
# Advantage actor-critic: on-policy, any actions
defaults:
  - /schema@algo: rl_train.algos.on_policy_settings.A2C
