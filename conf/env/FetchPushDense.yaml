# @package _global_
# FetchPush, with minus the distance as reward
defaults:
  - _fetch_object
  - _self_

steps: 60_000
env:
  id: FetchPushDense-v4
