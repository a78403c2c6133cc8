# @package _global_
# Twin delayed DDPG: off-policy, continuous actions
defaults:
  - /schema@algo: rl_train.algos.continuous_settings.TD3
