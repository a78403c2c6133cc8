# @package _global_
# MapGo: DDPG with foresight goals and model rollouts
defaults:
  - override /algo: ddpg
  - override /env: Plane
  - override /relabel: foresight
  - override /rollouts: model
