Planning:
  pets_pendulum:
    run: algo=pets env=Pendulum eval.every=0 eval.episodes=1
    steps: 3_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 20
    targets: [{at_least: -200}]
  pets_reach_cem: &reach
    run: algo=pets env=FetchReach planner=cem eval.every=0
    steps: 1_500
    seeds: [21, 22, 23]
    targets: [{at_least: 0.95}]
  pets_reach_mppi: {<<: *reach, run: algo=pets env=FetchReach planner=mppi eval.every=0}
  pets_reacher: &reacher
    run: algo=pets env=Reacher planner.compile=true eval.every=0 eval.episodes=1
    steps: 10_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 1, times: reacher_sac}]
  reacher_sac:
    <<: *reacher
    run: algo=sac env=Reacher algo.updates_per_step=5 eval.every=0
    steps: 30_000
    targets: []
  tdmpc2_pendulum:
    run: algo=tdmpc2 env=Pendulum eval.every=0 eval.episodes=1
    steps: 6_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 10
    targets: [{at_least: -250}]
  tdmpc2_cheetah: &tdmpc2
    run: >-
      algo=tdmpc2 env=HalfCheetah device.compile=true algo.plan.compile=true eval.every=0
      eval.episodes=1
    steps: 30_000
    seeds: [21, 22, 23]
    episodes: 5
    targets: [{at_least: 1.5, times: tdmpc2_cheetah_td7}]
  tdmpc2_cheetah_td7: &td7
    <<: *tdmpc2
    run: >-
      algo=td7 env=HalfCheetah algo.updates_per_step=1 algo.learning_starts=1000
      device.compile=true eval.every=0
    targets: []
  tdmpc2_hopper:
    <<: *tdmpc2
    run: >-
      algo=tdmpc2 env=Hopper device.compile=true algo.plan.compile=true eval.every=0
      eval.episodes=1
    targets: [{at_least: 1.5, times: tdmpc2_hopper_td7}]
  tdmpc2_hopper_td7:
    <<: *td7
    run: >-
      algo=td7 env=Hopper algo.updates_per_step=1 algo.learning_starts=1000 device.compile=true
      eval.every=0
  shooting_off: &push
    run: algo=td3 env=FetchPush eval.every=5_000 eval.episodes=40
    steps: 60_000
    stop_at: 0.97
    seeds: [1]
    targets: [{at_least: 0.9}]
  shooting_on:
    {<<: *push, run: algo=td3 env=FetchPush eval.every=5_000 eval.episodes=40 planner=shooting}
  muzero_cartpole: &muzero
    run: algo=muzero env=CartPole eval.every=0
    steps: 60_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 20
    targets: [{at_least: 400}]
  muzero_pendulum:
    <<: *muzero
    run: algo=muzero env=Pendulum eval.every=0
    seeds: [21, 22, 23]
    targets: [{at_least: -400}]

Model-generated data:
  mbpo_pendulum:
    run: algo=sac env=Pendulum rollouts=model eval.every=0
    steps: 5_000
    seeds: [21, 22, 23, 24, 25]
    targets: [{at_least: -200}]
  mbpo_reacher: &mbpo
    run: algo=sac env=Reacher rollouts=model eval.every=0
    steps: 5_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 1, times: mbpo_reacher_sac}]
  mbpo_reacher_sac:
    <<: *mbpo
    run: algo=sac env=Reacher algo.updates_per_step=5 eval.every=0
    steps: 10_000
    targets: []
  mapgo_plane_her: &plane
    run: algo=ddpg env=Plane algo.updates_per_step=1
    steps: 30_000
    stop_at: 0.95
  mapgo_plane_fgi: {<<: *plane, run: algo=ddpg env=Plane algo.updates_per_step=1 relabel=foresight}
  mapgo_plane_umpo: {<<: *plane, run: algo=ddpg env=Plane rollouts=model}
  mapgo_plane:
    <<: *plane
    run: +experiment=mapgo env=Plane
    note: >-
      Every arm spends most of its steps finding the far corner, and succeeds soon after. A model
      does not speed that search.
    targets: [{at_least: 0.9}, {of: steps, at_most: 0.666, times: mapgo_plane_her}]
  mapgo_reacher_untrained: &untrained
    run: algo=ddpg env=ThreeLinkReacher
    steps: 200
    seeds: [1]
  mapgo_reacher: &body
    run: +experiment=mapgo env=ThreeLinkReacher
    steps: 20_000
    stop_at: 0.7
    seeds: [1]
    targets: [{at_least: 0.2}]
  mapgo_reacher_her: &beside
    run: algo=ddpg env=ThreeLinkReacher algo.updates_per_step=1
    steps: 20_000
    seeds: [1]
  mapgo_cheetah_untrained: {<<: *untrained, run: algo=ddpg env=HalfCheetahTargetSpeed}
  mapgo_cheetah:
    <<: *body
    run: +experiment=mapgo env=HalfCheetahTargetSpeed
    # An untrained cheetah stands still, which meets one goal in sixty: a return near -98.5.
    targets: [{of: return, at_least: -95}]
  mapgo_cheetah_her:
    <<: *beside
    run: algo=ddpg env=HalfCheetahTargetSpeed algo.updates_per_step=1
