# The pace holds goals back, so the critic need not. A rare lift must win the matching, though the
# critic doubts it and it began somewhere else.
- when: {goals: [hgg, graph_hgg]}
  set:
    goals:
      episodes: 10
      pool: 300
      lipschitz: 20
      start_weight: 1
      min_movement: null
      margin: null

- when: {replay: [energy, curriculum]}
  set:
    replay: {min_movement: null}

- when: {goals: graph_hgg}
  set:
    goals: {hand_over: null}

- when: {goals: mega, family: off_policy_actor_critic}
  set:
    algo: {explore: {epsilon_at_goal: 0.2}}

# Far-goal tasks. Curricula are compared on them, so the learner is the same whatever `goals` is.
- when: {family: low_utd, env: Plane*}
  set:
    steps: 100_000
    env: {num_envs: 4}
    eval: {every: 1_200}
    algo: {hidden: [64, 64], batch_size: 128, round_steps: 400, updates_per_step: 0.5}

# The way round the wall is long, so values differ little and need a steadier learner.
- when: {family: deterministic_policy, env: PlaneWall}
  set:
    eval: {every: 2_000}
    algo: {hidden: [64, 64, 64], updates_per_step: 0.4, explore: {sigma: 0.1, hold: 3}}

- when: {family: td3, env: PlaneWall}
  set:
    algo: {target_noise: 0.02}

- when: {env: PlaneWall, relabel: [auto, her]}
  set:
    relabel: {probability: 0.95}

- when: {family: low_utd, env: [FetchP*Interval, FetchPushObstacle]}
  set:
    steps: 250_000
    eval: {every: 10_000}

# Their episodes last 100 steps. Far from a goal values hardly differ, so the usual action penalty
# would leave the arm idle, and a lasting lasso would hide where the walls are.
- when: {family: low_utd, env: &far [FetchPick*Obstacle, FetchPushLabyrinth, FetchPickAndThrow]}
  set:
    steps: 500_000
    eval: {every: 20_000}
    algo:
      gamma: 0.97
      lr: 1.2e-3
      batch_size: 256
      action_penalty: 0.05
      explore: {final_scale: 0.25}

- when: {family: low_utd, env: *far, objects: auto}
  set:
    objects: {lasso_steps: 40_000}

# Over so long a way, one action changes the value by less than the critic's error.
- when: {family: low_utd, env: [FetchPushLabyrinth, PointMazeCorner], relabel: [auto, her]}
  set:
    algo: {hindsight_cloning: 0.5, action_penalty: 0.0}

- when: {family: low_utd, env: FetchPushLabyrinth}
  set: {steps: 1_000_000}

# Its goals lie below the cube's centre. Without noise, that height alone marks a goal as hopeless.
- when: {env: FetchPushLabyrinth, relabel: [auto, her]}
  set:
    relabel: {probability: 0.95, noise: 0.4}

# The ball is slow to speed up, so a random action must be held to get it anywhere.
- when: {family: low_utd, env: PointMazeCorner}
  set:
    steps: 40_000
    algo: {gamma: 0.99, explore: {hold: 8}}

- when: {replay: curriculum, env: Plane*}
  set:
    replay: {width: 1.5, share: 0.0}
