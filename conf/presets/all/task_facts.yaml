# Settings that follow from a task's size, shape and rewards, whatever the recipe.
- when: {goals: [hgg, graph_hgg], env: FetchPushObstacle, as_shipped: true}
  set:
    goals:
      waypoints: [[1.2, 0.6, 0.425], [1.45, 0.6, 0.425], [1.45, 0.9, 0.425], [1.2, 0.9, 0.425]]

- when: {goals: [hgg, graph_hgg], env: FetchPickObstacle, as_shipped: true}
  set:
    goals:
      waypoints: [[1.3, 0.95, 0.4], [1.3, 0.95, 0.65], [1.3, 0.55, 0.65], [1.3, 0.55, 0.4]]

- when: {env: HandManipulate*, replay: [energy, curriculum]}
  set:
    replay: {max_gain: 2.5}

- when: {family: cppo, env: Budget}
  set:
    algo: {cost_limit: 12.5, cost_scale: 1.0}

- when: {family: distributional, env: CartPole*, as_shipped: true}
  set:
    algo: {v_min: 0, v_max: 100}

- when: {family: distributional, env: [Acrobot, MountainCar], as_shipped: true}
  set:
    algo: {v_min: -100, v_max: 0}

# A crash costs 5 that compute_reward leaves out, whatever the goal.
- when: {env_class: highway_env.envs.parking_env.ParkingEnv}
  set:
    env: {on_mismatch: keep}

# Minigrid's pixels are small codes for objects, colours and states.
- when:
    env_class: &minigrid minigrid.minigrid_env.MiniGridEnv
    family: &seeing [a2c, trac, ppo, trpo, vmpo, vtrace, value_based, muzero]
  set:
    algo: {encoder: {peak: 8}}

- when: {env_class: *minigrid, bonus: [icm, disagreement, rnd]}
  set:
    bonus: {peak: 8}

# These put a drawing in place of the codes.
- when: {env_class: &drawn [minigrid.wrappers.RGBImg*, rl_train.envs.rendered.Rendered], family: *seeing}
  set:
    algo: {encoder: {peak: 255}}

- when: {env_class: *drawn, bonus: [icm, disagreement, rnd]}
  set:
    bonus: {peak: 255}
