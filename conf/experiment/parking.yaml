# @package _global_
# SAC tuned for highway-env's parking, with episodes cut to 100 steps
defaults:
  - override /env: highway_env:parking-v0
  - override /algo: sac

# In the task's own 500 steps, a stopped car wastes most.
env:
  max_episode_steps: 100

# The policy tends to stop just short, where no single action helps. Long returns carry the value of
# a second try back to there, and uniform actions would spoil them.
algo:
  lr: 1.5e-3
  gamma: 0.95
  hidden: [256, 256, 256]
  batch_size: 256
  tau: 0.02
  n_step: 5
  n_step_end: null
  task_units: false
  updates_per_step: 0.75
  explore: {epsilon: 0.0}
relabel:
  trivial_distance: 0.02
