# @package _global_
# An Apple GPU
defaults:
  - /schema@device: rl_train.runtime.settings.DeviceSettings
  - _self_

device:
  name: mps
