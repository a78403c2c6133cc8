# @package _global_
# Push a cube to within 5 mm of a goal
defaults:
  - _fetch_object
  - _self_

steps: 60_000
env:
  id: FetchPushTight-v0
