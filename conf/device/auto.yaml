# @package _global_
# CUDA if there is one, else the CPU
defaults:
  - /schema@device: rl_train.runtime.settings.DeviceSettings
  - _self_

device:
  name: auto
