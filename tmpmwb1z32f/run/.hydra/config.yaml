_target_: rl_train.config.run_config.RunConfig
steps: 200
seed: 0
name: null
max_minutes: null
init: null
logger: none
callbacks: []
demos: null
eval:
  every: 0
  episodes: 1
  deterministic: true
  env:
    id: null
    kwargs: {}
    wrappers: null
  stop_at: null
  video: false
  max_steps: null
  keep_policies: 10
checkpoint:
  every: 50000
  minutes: 2.0
  keep: 2
log:
  every: 1000
resume: null
rerun: null
launcher:
  _target_: rl_train.sweeps.config.LauncherConfig
  name: local
  jobs: auto
search:
  _target_: rl_train.sweeps.config.SearchConfig
  name: grid
recipe: tuned
replay:
  _target_: rl_train.replay.config.UniformConfig
  name: uniform
  capacity: null
  demo_share: 0.5
  movement_share: 0.0
  moved_share: 0.0
  moved_distance: 0.02
  favour_lifts: false
relabel:
  _target_: rl_train.replay.config.AutoRelabelConfig
  name: auto
  strategy: future
  probability: 0.8
  noise: 0.0
  trivial_distance: 0.0
  keep_trivial: 0.15
  margin: null
  object_filters: false
goals:
  _target_: rl_train.core.settings.Part
  name: none
model:
  _target_: rl_train.models.config.ModelConfig
  name: ensemble
  members: 5
  elites: 3
  hidden:
  - 128
  - 128
  - 128
  lr: 0.002
  batch_size: 128
  weight_decay: 1.0e-06
  every: 250
  max_transitions: 20000
  max_steps: 300
  patience: 2
planner:
  _target_: rl_train.core.settings.Part
  name: none
rollouts:
  _target_: rl_train.core.settings.Part
  name: none
reward:
  _target_: rl_train.core.settings.Part
  name: none
bonus:
  _target_: rl_train.rewards.bonus_config.AutoBonusConfig
  name: auto
  weight: 0.7
  fade_fraction: 0.5
  max_fade_steps: 60000
represent:
  _target_: rl_train.core.settings.Part
  name: none
sampler:
  _target_: rl_train.config.run_config.WorkerConfig
  name: process
  workers: 1
device:
  _target_: rl_train.config.run_config.DeviceConfig
  name: cpu
  precision: auto
  threads: 1
  compile: auto
env:
  _target_: rl_train.envs.config.EnvConfig
  name: fragile_envs:Fragile-v0
  id: fragile_envs:Fragile-v0
  kwargs: {}
  wrappers: []
  num_envs: 1
  max_episode_steps: null
  vector: false
  single_instance: false
  log_info: []
  success: last
  success_key: null
  goal_path: null
  action_masks: false
  atari: false
  clip_rewards: false
  terminal_on_life_loss: false
  pixels:
    render: false
    grey: false
    size: null
    stack: 1
    channels: auto
  features: true
  mirrors: true
  knowledge:
    irrelevant:
      observation: []
      goal: []
    symmetries: []
  on_mismatch: stop
  goal_task: false
algo:
  _target_: rl_train.algos.td3.config.TD3Config
  name: td3
  lr: 0.001
  gamma: 0.99
  batch_size: 16
  hidden:
  - 16
  - 16
  activation: relu
  init: fan_in
  output_scale: 1.0
  optimiser: adam
  adam_beta1: 0.9
  optimiser_eps: 1.0e-08
  weight_decay: null
  lr_schedule: constant
  lr_milestones: []
  lr_factor: 0.1
  max_grad_norm: null
  inputs:
    normalise: true
    clip: 10.0
    min_std: 0.0001
    goal_offset: false
  encoder:
    module: null
    kwargs: {}
    latent: 50
    channels: 16
    nature: false
    peak: 255.0
    shift: 0
    sub_pixel: false
    tau: 0.05
    load: null
    frozen: false
    store_latents: false
  learning_starts: 40
  updates_per_step: 0.25
  round_steps: 20
  n_step: 1
  reward_scale: 1.0
  absorbing_failures: false
  tau: 0.01
  target_every: 2
  explore:
    epsilon: 0.0
    epsilon_at_goal: 0.0
    sigma: 0.1
    correlation: 0.0
    hold: 1
    final_scale: 1.0
    decay_fraction: 1.0
  actor:
    module: null
    kwargs: {}
    hidden: null
    norm: none
    dropout: 0.0
    residual: false
  critic:
    module: null
    kwargs: {}
    hidden: null
    norm: none
    dropout: 0.0
    residual: false
  critic_lr: null
  critics: 2
  policy_delay: 2
  critic_warmup: 0
  action_penalty: 0.0
  cloning_weight: 0.0
  q_filter: true
  hindsight_cloning: 0.0
  input_lasso: 0.0
  lasso_needs_object: false
  lasso_steps: null
  trust_region: null
  clip_to_task: true
  target_limit: null
  target_noise: 0.2
  target_noise_clip: 0.5
  output_penalty: 0.001
