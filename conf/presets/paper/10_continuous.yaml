- when: {family: [off_policy_actor_critic, simba_v2]}
  set:
    steps: 1_000_000
    algo: {round_steps: 1, learning_starts: 10_000}

# Lillicrap et al. 2016: Ornstein-Uhlenbeck noise of rate 0.15 and step 0.2 has deviation 0.38.
- when: {family: ddpg}
  set:
    algo:
      lr: 1e-4
      critic_lr: 1e-3
      hidden: [400, 300]
      batch_size: 64
      tau: 0.001
      explore: {sigma: 0.38, correlation: 0.85}

# Fujimoto et al. 2018.
- when: {family: td3}
  set:
    algo: {lr: 1e-3, hidden: [400, 300], batch_size: 100}

# Chen et al. 2021.
- when: {family: redq}
  set:
    algo: {learning_starts: 5_000}

# Kuznetsov et al. 2020, who set `dropped` to 0 for HalfCheetah and to 5 for Hopper.
- when: {family: tqc}
  set:
    algo: {critics: 5, critic: {hidden: [512, 512, 512]}, learning_starts: 256}

# Lee et al. 2025: two residual blocks in each critic, and one in the actor.
- when: {family: simba_v2}
  set:
    algo:
      lr: 1e-4
      alpha_lr: null
      gamma: ${task:discount}
      hidden: [128, 512, 128]
      actor: {residual: true}
      critic: {hidden: [512, 2048, 512, 2048, 512], residual: true}
      atoms: 101
      batch_size: 256
      updates_per_step: 2
      policy_delay: 1
      tau: 0.005
      learning_starts: 5_000
      max_hold: 1

- when: {family: simba_v2, replay: auto}
  set:
    replay: {exponent: 0.0}

# Bhatt et al. 2024.
- when: {family: crossq}
  set:
    algo: {critic: {hidden: [2048, 2048]}, learning_starts: 5_000}

# Fujimoto et al. 2023.
- when: {family: td7}
  set:
    algo: {embedding: 256, checkpoints: true, learning_starts: 25_000}

# Kostrikov et al. 2022, who also scale rewards so that the dataset's returns span 1,000.
- when: {family: iql}
  set:
    algo: {inverse_temperature: 3.0, normalise_advantage: false}

# Hansen et al. 2024, the model of 5M parameters, as they run it on Gymnasium's tasks.
- when: {family: tdmpc2}
  set:
    steps: 1_000_000
    env: {num_envs: 1}
    algo:
      lr: 3e-4
      batch_size: 256
      hidden: [512, 512]
      gamma: 0.99
      activation: mish
      inputs: {normalise: false}
      state_size: 512
      critics: 5
      critic_dropout: 0.01
      tau: 0.01
      learning_starts: 5_000
      round_steps: 1
      explore: {sigma: 0.0}
      plan:
        candidates: 512
        prior_candidates: 24
        elites: 64
        iterations: 6
        temperature: 0.5
        explores: true
