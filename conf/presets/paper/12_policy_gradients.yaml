- when: {family: policy_gradient}
  set:
    steps: 1_000_000
    algo: {log_std: 0.0}

# Mnih et al. 2016: 16 actors of 5 steps.
- when: {family: [a2c, trac]}
  set:
    env: {num_envs: 16}
    algo:
      rollout: 80
      gae_lambda: 1.0
      optimiser: rmsprop
      lr: 7e-4
      entropy_weight: 0.01
      normalise_advantage: false
      normalise_reward: false

# Schulman et al. 2017, for MuJoCo.
- when: {family: ppo}
  set:
    algo: {rollout: 2048, batch_size: 64, epochs: 10, lr: 3e-4, hidden: [64, 64]}

# Stooke et al. 2020.
- when: {family: cppo}
  set:
    algo:
      lr: 1e-4
      epochs: 8
      batch_size: 2048
      clip: 0.1
      gae_lambda: 0.97
      kp: 1.0
      cost_value_weight: 0.5
      normalise_advantage: false

# Song et al. 2020.
- when: {family: vmpo}
  set:
    algo:
      lr: 1e-4
      multiplier_lr: 1e-4
      gae_lambda: 1.0
      temperature_bound: 0.01
      spread_bound: 1e-5
      popart_rate: 1e-4

# Espeholt et al. 2018.
- when: {family: vtrace}
  set:
    algo:
      optimiser: rmsprop
      lr: 6e-4
      n_step: 20
      batch_size: 32
      reward_scale: 1.0
      normalise_advantage: false
