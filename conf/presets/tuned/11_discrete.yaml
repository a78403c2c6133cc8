# The value methods. A falling learning rate steadies the final policy.
- when: {family: value_based}
  set:
    algo: {lr_schedule: linear, n_step: 3, inputs: {normalise: true}}

# Many quick, rough updates gain nothing on so few inputs.
- when: {family: value_based, small: true, images: false}
  set:
    algo: {n_step: 5, updates_per_step: 0.125, lr: 2e-3, tau: 0.05}

# With values near 100, the Huber loss treats rare terminations as outliers, and values diverge.
- when: {family: [dqn, sarsa]}
  set:
    algo: {huber: null}

# Once a policy seldom fails, a plain network loses the small gap between the actions' values. And
# if exploration ends early, the replay buffer soon shows no way back from a slow drift.
- when: {family: [dqn, sarsa], images: false}
  set:
    algo: {tau: 0.02, dueling: true, critic: {norm: layer}, explore: {decay_fraction: 0.3}}

# A shorter replay buffer soon holds no failure, and the values go flat.
- when: {family: sarsa}
  set:
    replay: {capacity: 50_000}
