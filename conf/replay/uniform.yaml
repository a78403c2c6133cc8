# @package _global_
# Every transition alike; a preset may favour episodes whose object moved
defaults:
  - /schema@replay: rl_train.replay.config.ReplayConfig
