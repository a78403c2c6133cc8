# @package _global_
# Push a cube to a goal on the table
defaults:
  - _fetch_object
  - _self_

steps: 30_000
env:
  id: FetchPush-v4
