# PPO on many environments, as legged robots are trained (Rudin et al. 2021).
- when: {family: ppo, vector: true, small: false, images: false}
  set:
    env: {num_envs: 128}

# Each environment's share of a rollout stays long enough to estimate advantages from.
- when: {family: ppo, many_envs: true, small: false, images: false}
  set: &scaled
    steps: ${larger:${task:steps},${times:7200,${env.num_envs}}}
    eval: {every: "${times:1200,${env.num_envs}}"}
    checkpoint: {every: "${times:1200,${env.num_envs}}"}
    algo:
      rollout: ${larger:2048,${times:24,${env.num_envs}}}
      batch_size: ${larger:512,${times:6,${env.num_envs}}}
      epochs: 5
      gamma: 0.99
      lr_schedule: adaptive
      hidden: [256, 128]
      activation: elu
      entropy_weight: 0.005

- when: {family: ppo, vector: true, many_envs: false, small: false, images: false}
  set: *scaled

- when: {family: ppo, many_envs: true, small: true}
  set:
    algo:
      rollout: ${times:32,${env.num_envs}}
      batch_size: ${times:4,${env.num_envs}}
