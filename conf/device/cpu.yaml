# @package _global_
# The CPU
defaults:
  - /schema@device: rl_train.runtime.settings.DeviceSettings
  - _self_

device:
  name: cpu
