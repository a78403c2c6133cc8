# @package _global_
# Planning in a learned latent model, with a policy prior and a critic; continuous actions
defaults:
  - /schema@algo: rl_train.algos.tdmpc2.config.TDMPC2Config
  - _self_

steps: 30_000
env:
  num_envs: 4
