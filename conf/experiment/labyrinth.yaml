# @package _global_
# TD3 tuned for pushing a cube through the labyrinth
defaults:
  - override /env: FetchPushLabyrinth
  - override /algo: td3

# Over so long a way, one action changes the value by less than the critic's error.
algo: {hindsight_cloning: 0.5, action_penalty: 0.0}
# The goals lie below the cube's centre. Without noise, that height alone marks one as hopeless.
relabel: {probability: 0.95, noise: 0.4}
