# @package _global_
# prioritized, mildly and with a correction that grows to be exact; on a goal task, uniform
defaults:
  - /schema@replay: rl_train.replay.config.AutoReplayConfig
