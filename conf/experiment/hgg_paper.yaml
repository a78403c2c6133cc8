# @package _global_
# HGG on Fetch as published (Ren et al. 2019)
defaults:
  - override /env: FetchPushInterval
  - override /algo: hgg
  - override /recipe: paper
  - override /replay: energy

goals: {noise: 0.05}
