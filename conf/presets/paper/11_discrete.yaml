# Mnih et al. 2015, Bellemare et al. 2017 and Hessel et al. 2018, with one hidden layer of 512 in
# place of their convolutional networks.
- when: {family: [dqn, distributional]}
  set:
    steps: 1_000_000
    algo:
      hidden: [512]
      batch_size: 32
      lr: 2.5e-4
      round_steps: 4
      tau: 1.0
      target_every: 2_500
      learning_starts: 50_000
      max_grad_norm: null

- when: {family: [dqn, c51]}
  set:
    algo:
      double: false
      explore: {final_scale: 0.1, decay_fraction: 0.1}

- when: {family: dqn}
  set:
    algo: {optimiser: rmsprop, optimiser_eps: 0.01}

- when: {family: c51}
  set:
    algo: {optimiser_eps: 3.125e-4, v_min: -10, v_max: 10}

- when: {family: rainbow}
  set:
    algo:
      lr: 6.25e-5
      explore: {epsilon: 0.0}
      optimiser_eps: 1.5e-4
      target_every: 2_000
      learning_starts: 20_000
      v_min: -10
      v_max: 10

- when: {family: rainbow, replay: prioritized}
  set:
    replay: {exponent: 0.5}
