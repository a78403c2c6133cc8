# @package _global_
# Carry a cube to a goal on the table or in the air
defaults:
  - _fetch_object
  - _self_

steps: 60_000
env:
  id: FetchPickAndPlace-v4
