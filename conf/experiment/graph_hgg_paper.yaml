# @package _global_
# Graph HGG among obstacles as published (Bing et al. 2022)
defaults:
  - override /env: FetchPickObstacle
  - override /algo: ddpg
  - override /goals: graph_hgg
  - override /recipe: paper
  - override /replay: energy

# 20 updates for each episode of 100 steps. For FetchPickAndThrow, the authors have
# goals.grid=[51,51,7] and goals.hand_over=0.9.
algo: {round_steps: 100, updates_per_step: 0.2}
goals: {noise: 0.05, grid: [31, 31, 11]}
