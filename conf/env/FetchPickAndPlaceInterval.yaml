# @package _global_
# Carry a cube across the table and high into the air
defaults:
  - _fetch_object
  - _self_

steps: 250_000
env:
  id: FetchPickAndPlaceInterval-v0
