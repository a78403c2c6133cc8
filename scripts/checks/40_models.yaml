Models:
  pets_pendulum:
    run: algo=pets env=Pendulum
    steps: 3_000
    episodes: 20
    variants: {mppi: planner=mppi}
    targets: [{at_least: -200}]
  pets_double_pendulum:
    run: algo=pets env=InvertedDoublePendulum
    steps: 8_000
    episodes: 10
    variants: {long_plans: planner.shortened=1}
    variant_seeds: 1
    targets: [{at_least: 5_000}]
  tdmpc2_meta_world:
    run: algo=tdmpc2 env.success=any
    note: >-
      As for the authors, the goal is observed, a step is two simulator steps, and an episode has
      100. They reach 0.96 on its version 2, with a far larger model.
    tasks:
      - suite_tasks:SuiteDrawerOpen-v0
      - suite_tasks:SuiteSweep-v0
      - suite_tasks:SuitePegInsertSide-v0
    config_dir: scripts
    needs: envpool
    steps: 50_000
    seeds: [31, 32]
    episodes: 20
    variants: {auto: algo=auto}
    targets: [{at_least: 0.6}]
  muzero_cartpole:
    run: algo=muzero env=CartPole
    steps: 60_000
    seeds: [41, 42, 43]
    episodes: 20
    targets: [{at_least: 475}]
  mbpo_cheetah: &mbpo
    run: env=HalfCheetah rollouts=model
    steps: 20_000
    episodes: 20
    variants: {real: rollouts=none algo.updates_per_step=5 algo.n_step=1}
    targets: [{at_least: 1.3, times: mbpo_cheetah_real, on_seeds: 2}]
  mbpo_hopper:
    <<: *mbpo
    run: env=Hopper rollouts=model
    targets: [{at_least: 1.3, times: mbpo_hopper_real, on_seeds: 2}]
  mapgo_cheetah:
    run: +experiment=mapgo env=HalfCheetahTargetSpeed
    steps: 8_000
    variants: {her: relabel=her rollouts=none}
    variant_seeds: 1
    targets: [{at_least: 1, times: mapgo_cheetah_her}]
  push_shooting:
    run: algo=td3 env=FetchPush planner=shooting
    steps: 20_000
    seeds: [21]
    targets: [{at_least: 0.9}]
