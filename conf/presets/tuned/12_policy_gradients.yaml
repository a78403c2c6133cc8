# The policy-gradient methods.
- when:
    family: policy_gradient
    env: [CartPole*, Acrobot, Pendulum, InvertedPendulum, Budget]
  set:
    env: {num_envs: 16}
    eval: {every: 10_000}

- when: {family: [a2c, trac], env: [CartPole*, Acrobot, Pendulum, InvertedPendulum]}
  set:
    steps: 300_000
    algo: {rollout: 128}

- when: {family: [ppo, trpo], env: [CartPole*, Acrobot, Pendulum, InvertedPendulum]}
  set:
    algo: {rollout: 1024, batch_size: 256, epochs: 6, lr: 2e-3}

# A batched step costs little more for hundreds of environments than for one.
- when: {family: ppo, env: CartPole*, vector: true}
  set:
    steps: 1_000_000
    env: {num_envs: 512}
    eval: {every: 250_000}
    algo: {rollout: 16_384, batch_size: 2048, epochs: 1, hidden: [32, 32], lr: 5e-3}

# At a steady rate, PPO can lose in its last updates what it had learned.
- when: {family: ppo, env: CartPole, vector: false}
  set:
    algo: {lr_schedule: linear}

# Once every episode lasts, advantages are noise, and at a steady rate the policy wanders off.
- when: {family: [trac, vmpo], env: InvertedPendulum}
  set:
    algo: {lr_schedule: linear}

# V-MPO's weights keep sharpening the policy, until it no longer tries other actions.
- when: {family: vmpo, env: [CartPole*, Acrobot, InvertedPendulum]}
  set:
    algo: {entropy_weight: 0.1}

- when: {family: [vmpo, vtrace], env: [CartPole*, Acrobot, Pendulum, InvertedPendulum]}
  set: {steps: 200_000}

- when: {family: [ppo, trpo], env: Pendulum}
  set:
    steps: 200_000
    algo: {gamma: 0.95}

- when: {family: [ppo, cppo], env: Budget}
  set:
    steps: 100_000
    algo: {rollout: 800, batch_size: 400, epochs: 4, lr: 1e-3, gamma: 0.5}

# Balancing makes the multiplier independent of the cost's scale. With less gain, it lags behind a
# policy that keeps improving, and the cost stays over the limit.
- when: {family: cppo}
  set:
    algo: {balancing: gradient, kp: 1.0, ki: 0.1}

- when: {family: cppo, env: Budget}
  set:
    algo:
      normalise_reward: false
      normalise_advantage: false
      smoothing: 0.5
      balancing: none
      kp: 0.1
      ki: 0.01

- when: {family: [ppo, cppo], env: [HalfCheetah*, Hopper]}
  set:
    steps: 1_000_000
    env: {num_envs: 16}
    eval: {every: 50_000, episodes: 3}
    algo: {batch_size: 256, lr: 1e-3, epochs: 8, lr_schedule: linear}

- when: {family: [ppo, cppo], env: HalfCheetah*}
  set:
    algo: {gamma: 0.98, gae_lambda: 0.92, activation: relu, log_std: -1.0}

# The landing's reward comes hundreds of steps after the choices that earn it.
- when: {family: ppo, env_class: gymnasium.envs.box2d.lunar_lander.LunarLander}
  set:
    steps: 300_000
    env: {num_envs: 8}
    eval: {every: 50_000}
    algo:
      gamma: 0.999
      gae_lambda: 0.98
      rollout: 1024
      batch_size: 128
      epochs: 6
      lr: 2e-3
      lr_schedule: linear
      entropy_weight: 0.005

# Each step is replayed eight times. Unanchored, the policy drifts until its entropy is gone.
- when: {family: vtrace}
  set:
    algo: {kl_weight: 1.0}
