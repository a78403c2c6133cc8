# What a package's environments are known to do, whatever the recipe.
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
