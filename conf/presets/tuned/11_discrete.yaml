# The value methods. A falling learning rate steadies the final policy, and held actions find
# rewards that dithering does not.
- when: {family: value_based}
  set:
    algo: {lr_schedule: linear}

- when: {family: value_based, env: [CartPole, Acrobot]}
  set:
    steps: 50_000
    env: {num_envs: 4}
    eval: {every: 2_500}
    algo: {n_step: 5, updates_per_step: 0.125, lr: 2e-3, tau: 0.05, inputs: {normalise: true}}

- when: {family: value_based, env: Acrobot}
  set:
    steps: 60_000
    eval: {every: 5_000}
    algo: {explore: {hold: 4}}

# With values near 100, the Huber loss treats rare terminations as outliers, and values diverge.
- when: {family: [dqn, sarsa]}
  set:
    algo: {huber: null}

- when: {family: [dqn, sarsa], env: [CartPole, Acrobot]}
  set:
    algo: {tau: 0.02}

# The cart drifts off the track over hundreds of steps. If exploration ends early, a policy that
# always drifts one way can fill the replay buffer, and nothing there shows how to turn back.
- when: {family: [dqn, sarsa], env: CartPole}
  set:
    steps: 100_000
    algo: {gamma: 0.997, n_step: 10, explore: {decay_fraction: 0.3}}

# A short replay buffer soon holds no fall, and the values go flat.
- when: {family: sarsa, env: CartPole}
  set:
    replay: {capacity: 50_000}

# Once the pole stays up, a plain network loses the small gap between the actions' values.
- when: {family: [dqn, sarsa], env: CartPole}
  set:
    algo: {dueling: true, critic: {norm: layer}}
