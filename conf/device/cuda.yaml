# @package _global_
# An NVIDIA GPU
defaults:
  - /schema@device: rl_train.runtime.settings.DeviceSettings
  - _self_

device:
  name: cuda
