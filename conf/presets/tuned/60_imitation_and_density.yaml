- when: {algo: [gail, gaifo], env: Pendulum}
  set:
    algo: {gamma: 0.95, lr: 2e-3}

- when: {algo: [gail, gaifo], env: [Hopper, HalfCheetah]}
  set:
    steps: 1_000_000
    eval: {every: 50_000, episodes: 5}
    algo: {rollout: 2048, lr_schedule: linear}

- when: {algo: vdi, env: Pendulum}
  set:
    steps: 30_000
    eval: {every: 2_500}
    algo: {hidden: [64, 64], batch_size: 128}

- when: {algo: [bc, bco], goal_task: true}
  set:
    algo: {inputs: {clip: 5.0, goal_offset: true}}

- when: {algo: bc, env: Fetch*}
  set:
    steps: 20_000
    eval: {every: 5_000, episodes: 20}
    algo: {hidden: [192, 192, 192]}

- when: {algo: uvd, env: [FetchPush*, FetchSlide*]}
  set:
    steps: 300_000
    env: {num_envs: 4}
    eval: {episodes: 20}
    algo:
      hidden: [128, 128, 128]
      goal_dimensions: 2
      action_penalty: 0.003
      learning_starts: 4_000
      round_steps: 200

- when: {algo: [uvd, td3], env: Ford}
  set:
    steps: 20_000
    env: {num_envs: 4}
    eval: {every: 2_000, episodes: 50}
    algo: {hidden: [64, 64], batch_size: 128, gamma: 0.9, learning_starts: 3_000, n_step: 1}
