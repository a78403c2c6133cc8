# @package _global_
# A process for each job of a sweep, on this machine
defaults:
  - /schema@launcher: rl_train.sweeps.settings.LauncherSettings
  - _self_

launcher:
  name: local
