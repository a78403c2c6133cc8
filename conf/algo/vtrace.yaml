# @package _global_
# Actor-critic on recent replayed sequences, corrected by V-trace; any actions
defaults:
  - /schema@algo: rl_train.algos.on_policy_settings.VTrace
  - _self_

replay:
  capacity: 1024
