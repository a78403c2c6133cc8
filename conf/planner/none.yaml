# @package _global_
# Act with the policy itself
defaults:
  - /schema@planner: rl_train.core.settings.Part
