# Far-goal tasks. Curricula are compared on them, so the learner is the same whatever `goals` is.
- when: {algo: [ddpg, td3, sac, sac_v], env: Plane*}
  set:
    steps: 100_000
    env: {num_envs: 4}
    eval: {every: 2_000}
    algo: {hidden: [64, 64], batch_size: 128, round_steps: 400, updates_per_step: 0.2}

- when: {algo: [ddpg, td3, sac, sac_v, redq], env: [FetchPushInterval, FetchPushObstacle]}
  set:
    steps: 300_000
    algo: {gamma: 0.98}

- when:
    algo: [ddpg, td3, sac, sac_v, redq]
    env: [FetchPickAndPlaceInterval, FetchPick*Obstacle, FetchPushLabyrinth, FetchPickAndThrow]
  set:
    steps: 500_000
    eval: {every: 20_000}
    algo: {gamma: 0.98}

- when: {algo: [ddpg, td3, sac, sac_v, redq], env: [FetchPushLabyrinth, FetchPickAndThrow]}
  set: {steps: 1_000_000}

- when: {goals: [hgg, graph_hgg], env: Plane*}
  set:
    goals: {episodes: 8, pool: 100, noise: 0.15}

- when: {replay: curriculum, env: Plane*}
  set:
    replay: {width: 1.5, share: 0.0}

- when: {replay: curriculum, env: [FetchP*, FetchSlide*]}
  set:
    replay: {share: 0.5}
