# @package _global_
# Cloning chunks of actions by flow matching; needs demos= with continuous actions
defaults:
  - /schema@algo: rl_train.algos.flow_bc.config.FlowBCConfig
  - _self_

steps: 20_000
eval: {every: 5_000}
