# @package _global_
# Worker processes collect the next round while the learner trains
defaults:
  - /schema@sampler: rl_train.runtime.settings.WorkerSettings
  - _self_

sampler:
  name: process
