# @package _global_
# Push a cube from one side of the table to the other
defaults:
  - _fetch_object
  - _self_

steps: 250_000
env:
  id: FetchPushInterval-v0
