# @package _global_
# Tree search in a learned latent model; discrete or continuous actions
defaults:
  - /schema@algo: rl_train.algos.planning_settings.MuZero
  - _self_

env:
  num_envs: 16
