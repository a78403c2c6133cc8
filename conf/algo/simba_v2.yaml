# @package _global_
# SAC with categorical critics and normalised networks: off-policy, continuous actions
defaults:
  - /schema@algo: rl_train.algos.simba_v2.config.SimbaV2Config
  - _self_
  - override /replay: auto
