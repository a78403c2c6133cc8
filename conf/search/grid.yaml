# @package _global_
# Every combination of the swept values
defaults:
  - /schema@search: rl_train.sweeps.settings.SearchSettings
  - _self_

search:
  name: grid
