# @package _global_
# TD3 tuned for rolling a ball to a maze's furthest cell
defaults:
  - override /env: PointMazeCorner
  - override /algo: td3

# Over so long a way, one action changes the value by less than the critic's error. The ball is slow
# to speed up, so a random action must be held to get it anywhere.
algo:
  hindsight_cloning: 0.5
  action_penalty: 0.0
  lr: 2e-3
  batch_size: 128
  explore: {hold: 8, final_scale: 0.5}
