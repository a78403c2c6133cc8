# Standing still, the Quadruped misses its commands by 0.474 m/s.
Robots:
  quadruped:
    run: env=Quadruped
    steps: 30_000
    probes: [velocity_error, worst_velocity_error, exported_return_gap]
    targets:
      - {of: velocity_error, at_most: 0.158}
      - {of: worst_velocity_error, at_most: 0.8, times: quadruped_nominal}
      - {of: exported_return_gap, at_most: 0.01}
  quadruped_blind_critic:
    run: env=Quadruped algo.critic.keys=[state]
    steps: 30_000
    probes: [velocity_error]
  quadruped_nominal:
    run: env=Quadruped +env.kwargs.randomisation=0
    steps: 30_000
    probes: [velocity_error, worst_velocity_error]
  quadruped_teacher:
    run: env=Quadruped algo.actor.keys=all
    steps: 30_000
    probes: [velocity_error]
  quadruped_student:
    run: env=Quadruped algo=distill algo.inputs.history=4
    teacher: quadruped_teacher
    steps: 30_000
    probes: [velocity_error]
    targets: [{of: return, at_least: 0.9, times: quadruped_teacher}]
  drawer_open:
    run: env=envpool:MetaWorld/DrawerOpen-v3 env.success=any
    needs: envpool
    steps: 100_000
    episodes: 20
    targets: [{at_least: 0.7, on_seeds: 2}]
  window_open:
    run: env=envpool:MetaWorld/WindowOpen-v3 env.success=any
    needs: envpool
    steps: 100_000
    episodes: 20
    targets: [{at_least: 0.7, on_seeds: 2}]
  door_open:
    run: env=envpool:MetaWorld/DoorOpen-v3 env.success=any
    needs: envpool
    steps: 100_000
    episodes: 20
    targets: [{at_least: 0.7, on_seeds: 2}]
  go1_joystick:
    run: >-
      env=envpool:Go1JoystickFlatTerrain-v1 env.num_envs=16 env.log_info=[reward_tracking_lin_vel]
      eval.every=100_000 eval.episodes=3
    needs: envpool
    steps: 800_000
    seeds: [21]
    episodes: 20
    probes: [tracking_reward]
    targets: [{of: tracking_reward, at_least: 0.6}]
