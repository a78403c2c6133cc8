# @package _global_
# FetchPickAndPlace, paying minus the distance
defaults:
  - _fetch_object
  - _self_

env:
  id: FetchPickAndPlaceDense-v4
