# Random shifts keep an encoder from memorising the replay buffer (Kostrikov et al. 2021).
- when: {family: [low_utd, simba_v2], images: true}
  set:
    algo: {n_step: 3, batch_size: 64, updates_per_step: 0.5, encoder: {shift: 4}}

- when: {family: [low_utd, simba_v2], images: true, small: true}
  set:
    algo: {learning_starts: 600, encoder: {shift: 1}}

- when: {family: sac, images: true}
  set:
    algo: {alpha: 0.05}

- when: {family: value_based, images: true, small: true}
  set:
    algo: {hidden: [64], batch_size: 32, learning_starts: 500, updates_per_step: 0.5}

- when: {family: ppo, images: true, small: true}
  set:
    algo: {rollout: 512, epochs: 4, entropy_weight: 0.01}

# Reaching a goal is worth 1 in most tasks that need a bonus, so that must be worth less.
- when: {bonus: [icm, disagreement, rnd]}
  set:
    bonus: {weight: 0.1}

- when: {family: random, represent: [vae, predictive, spr]}
  set:
    steps: 10_000
    eval: {every: 2_000, episodes: 1}
    algo: {updates_per_step: 0.33, lr: 2e-3, lr_schedule: cosine, max_grad_norm: 10}

- when: {family: random, represent: vae}
  set:
    algo: {encoder: {latent: 128}}
