# @package _global_
# FetchPush, paying minus the distance
defaults:
  - _fetch_object
  - _self_

env:
  id: FetchPushDense-v4
