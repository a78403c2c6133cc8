# Atari as published: Mnih et al. 2015, and for PPO, Schulman et al. 2017.
- when: {env_class: &atari ale_py.env.AtariEnv}
  set:
    env: {atari: true, press_fire: true, clip_rewards: true, terminal_on_life_loss: true}
    eval: {every: 250_000, max_steps: 27_000}
    replay: {capacity: 100_000}

# ale-py's vector environment shrinks and stacks the frames itself.
- when: {env_class: *atari, vector: false}
  set:
    env: {pixels: {grey: true, size: [84, 84], stack: 4}}

- when: {env_class: *atari, family: [ppo, value_based]}
  set:
    steps: 10_000_000
    algo:
      hidden: []
      encoder: {nature: true, channels: 32, latent: 512}

- when: {env_class: *atari, family: ppo}
  set:
    env: {num_envs: 8}
    algo:
      rollout: 1024
      batch_size: 256
      epochs: 4
      lr: 2.5e-4
      lr_schedule: linear
      clip: 0.1
      entropy_weight: 0.01
      normalise_reward: false

# With Adam and a smaller replay buffer, as Stable-Baselines3 and CleanRL have it.
- when: {env_class: *atari, family: value_based}
  set:
    algo:
      lr: 1e-4
      lr_schedule: constant
      batch_size: 32
      learning_starts: 50_000
      updates_per_step: 0.25
      tau: 1.0
      target_every: 250

- when: {env_class: *atari, family: [dqn, sarsa]}
  set:
    algo: {huber: 1.0}
