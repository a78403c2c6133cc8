# @package _global_
# Tree search in a learned latent model; discrete or continuous actions
defaults:
  - /schema@algo: rl_train.algos.muzero.config.MuZeroConfig
  - _self_

steps: 100_000
eval: {every: 10_000}
env:
  num_envs: 16
