Robots:
  push:
    run: algo=td3 env=FetchPush
    steps: 30_000
    seeds: [31, 32, 33]
    targets: [{at_least: 0.9}]
  push_no_knowledge:
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false
    steps: 80_000
    seeds: [31, 32, 33]
    variants: {no_lasso: objects.lasso=0}
    targets: [{at_least: 0.9}]
  pick:
    run: algo=td3 env=FetchPickAndPlace
    steps: 60_000
    seeds: [31, 32, 33]
    variants: {energy: replay=energy}
    targets: [{at_least: 0.9}]
  # Standing still, the Quadruped misses its commands by 0.474 m/s.
  quadruped:
    run: env=Quadruped
    steps: 50_000
    seeds: [31, 32, 33]
    probes: [velocity_error, worst_velocity_error, exported_return_gap]
    variants: {nominal: +env.kwargs.randomisation=0, teacher: algo.actor.keys=all}
    note: Randomisation has not paid. The trot is robust by itself, and varied episodes slow learning.
    targets:
      - {of: velocity_error, at_most: 0.158}
      - {of: worst_velocity_error, at_most: 0.8, times: quadruped_nominal}
      - {of: exported_return_gap, at_most: 0.01}
  quadruped_student:
    run: env=Quadruped algo=distill algo.inputs.history=4
    teacher: quadruped_teacher
    steps: 30_000
    seeds: [31, 32, 33]
    probes: [velocity_error]
    targets: [{of: return, at_least: 0.9, times: quadruped_teacher}]
  meta_world:
    run: env.success=any
    tasks:
      - envpool:MetaWorld/DrawerOpen-v3
      - envpool:MetaWorld/WindowOpen-v3
      - envpool:MetaWorld/DoorOpen-v3
    needs: envpool
    steps: 100_000
    episodes: 20
    targets: [{at_least: 0.7}]
  go1_joystick:
    run: >-
      env=envpool:Go1JoystickFlatTerrain-v1 env.num_envs=32 env.log_info=[reward_tracking_lin_vel]
      algo.updates_per_step=0.125 algo.gamma=0.97 algo.action_penalty=0.2 algo.smoothness=1.5
      algo.entropy_per_dimension=-1 algo.max_hold=1 algo.alpha=0.002
    needs: envpool
    steps: 4_000_000
    eval_every: 400_000
    seeds: [21]
    episodes: 20
    probes: [tracking_reward]
    note: That is no better than standing still, which has 0.26.
    targets: [{of: tracking_reward, at_least: 0.6}]
