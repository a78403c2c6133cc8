# @package _global_
# Imitation of demonstrated states through value density; needs demos=
defaults:
  - /schema@algo: rl_train.algos.vdi.config.VDIConfig
  - _self_

steps: 100_000
eval: {every: 10_000}
