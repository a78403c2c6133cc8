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
  tdmpc2_pendulum:
    run: algo=tdmpc2 env=Pendulum
    steps: 6_000
    episodes: 10
    targets: [{at_least: -250}]
  muzero_cartpole:
    run: algo=muzero env=CartPole
    steps: 60_000
    seeds: [41, 42, 43]
    episodes: 20
    targets: [{at_least: 475}]
  mbpo_pendulum:
    run: algo=sac env=Pendulum rollouts=model
    steps: 5_000
    targets: [{at_least: -200}]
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
