- when: {family: [deterministic_policy, sac], env: PixelPoint}
  set:
    steps: 10_000
    eval: {every: 1_000, episodes: 30}
    algo:
      gamma: 0.9
      hidden: [64, 64]
      batch_size: 64
      n_step: 3
      tau: 0.02
      learning_starts: 600
      updates_per_step: 0.5
      encoder: {latent: 32, channels: 8, shift: 1}

- when: {family: sac, env: PixelPoint}
  set:
    algo: {alpha: 0.05}

- when: {family: value_based, env: Catch}
  set:
    steps: 10_000
    eval: {every: 1_000, episodes: 30}
    algo: {gamma: 0.95, hidden: [64], batch_size: 32, n_step: 3, learning_starts: 500, updates_per_step: 0.5}

- when: {family: ppo, env: [Catch, Corridor, MountainCar]}
  set: &small_ppo
    env: {num_envs: 16}
    eval: {every: 5_000}
    algo: {rollout: 512, batch_size: 256, epochs: 4, lr: 2e-3, entropy_weight: 0.01}

- when: {family: ppo, env_class: &minigrid minigrid.minigrid_env.MiniGridEnv}
  set: *small_ppo

# Until the goal is found, standardised advantages are the critic's noise, and the policy drifts.
- when: {family: ppo, env: Corridor}
  set:
    algo: {normalise_advantage: false, entropy_weight: 0.002}

- when: {family: ppo, env: MountainCar}
  set:
    steps: 400_000
    eval: {every: 20_000}
    algo: {rollout: 1024, entropy_weight: 0.0}

# The goal gives a reward of 1 and ends the episode, so the bonus must be worth less than that.
- when: {bonus: [icm, disagreement, rnd], env_class: *minigrid}
  set:
    bonus: {weight: 0.1, updates_per_step: 0.01}

- when: {bonus: [icm, disagreement, rnd], env: Corridor}
  set:
    bonus: {weight: 0.1, updates_per_step: 0.02}

- when: {bonus: [icm, disagreement, rnd], env: MountainCar}
  set:
    bonus: {weight: 30, updates_per_step: 0.005, schedule: linear}

- when: {family: random, represent: [vae, predictive, spr]}
  set:
    steps: 10_000
    eval: {every: 2_000, episodes: 1}
    algo: {updates_per_step: 0.33, lr: 2e-3, lr_schedule: cosine, max_grad_norm: 10}

- when: {family: random, represent: vae}
  set:
    algo: {encoder: {latent: 128}}
