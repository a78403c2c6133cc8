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
    seeds: [22, 23, 24]
    episodes: 20
    note: The medians lie within 0.1 of each other.
    targets: [{at_least: 1, times: reacher_sac}]
  reacher_sac:
    <<: *reacher
    run: algo=sac env=Reacher algo.updates_per_step=5 eval.every=0
    steps: 30_000
    note: ""
    targets: []
  pets_pusher: &pusher
    <<: *reacher
    note: ""
    run: algo=pets env=Pusher-v5 planner.compile=true eval.every=0 eval.episodes=1
    targets: [{at_least: 1, times: pusher_sac}]
  pusher_sac:
    <<: *pusher
    run: algo=sac env=Pusher-v5 algo.updates_per_step=2 eval.every=0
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
    note: >-
      The cheetah often ends up on its back. A larger search does not raise the return.
    targets: [{at_least: 1.5, times: tdmpc2_cheetah_td7}]
  tdmpc2_cheetah_td7: &td7
    <<: *tdmpc2
    run: >-
      algo=td7 env=HalfCheetah algo.updates_per_step=1 algo.learning_starts=1000
      device.compile=true eval.every=0
    note: ""
    targets: []
  tdmpc2_hopper:
    <<: *tdmpc2
    run: >-
      algo=tdmpc2 env=Hopper device.compile=true algo.plan.compile=true eval.every=0
      eval.episodes=1
    note: ""
    targets: [{at_least: 1.5, times: tdmpc2_hopper_td7}]
  tdmpc2_hopper_td7:
    <<: *td7
    run: >-
      algo=td7 env=Hopper algo.updates_per_step=1 algo.learning_starts=1000 device.compile=true
      eval.every=0
  muzero_cartpole: &muzero
    run: algo=muzero env=CartPole eval.every=0
    steps: 60_000
    seeds: [41, 42, 43, 44, 45]
    episodes: 20
    targets: [{at_least: 475}]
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
    run: algo=sac env=Reacher rollouts=model algo.updates_per_step=15 eval.every=0
    steps: 5_000
    seeds: [31, 32, 33]
    episodes: 20
    targets: [{at_least: 1, times: mbpo_reacher_sac}]
  mbpo_reacher_sac:
    <<: *mbpo
    run: algo=sac env=Reacher algo.updates_per_step=15 eval.every=0
    steps: 10_000
    targets: []
  mbpo_reacher_sac_early:
    <<: *mbpo
    run: algo=sac env=Reacher algo.updates_per_step=15 eval.every=0
    note: At the same step, no gain is seen from the rollouts.
    targets: []
  mapgo_plane:
    run: +experiment=mapgo env=Plane eval.every=0
    steps: 20_000
    seeds: [31, 32, 33, 34, 35]
    targets: [{at_least: 0.9}]
  mapgo_reacher: &mapgo
    run: +experiment=mapgo env=ThreeLinkReacher eval.every=0
    steps: 8_000
    seeds: [21, 22, 23]
    headline: A three-link arm, with MapGo; its control has 12,000 steps
    control: mapgo_reacher_her
    targets: [{at_least: 1, times: mapgo_reacher_her}]
  mapgo_reacher_her: &her
    run: >-
      algo=ddpg env=ThreeLinkReacher algo.updates_per_step=10 algo.batch_size=128 eval.every=4_000
      eval.episodes=50
    steps: 12_000
    seeds: [21, 22, 23]
  mapgo_cheetah:
    <<: *mapgo
    run: +experiment=mapgo env=HalfCheetahTargetSpeed eval.every=0
    headline: ""
    control: mapgo_cheetah_her
    targets: [{at_least: 1, times: mapgo_cheetah_her}]
  mapgo_cheetah_her:
    <<: *her
    run: >-
      algo=ddpg env=HalfCheetahTargetSpeed algo.updates_per_step=10 algo.batch_size=128
      eval.every=4_000 eval.episodes=50

A model on FetchPush:
  push_default: &push
    run: algo=td3 env=FetchPush eval.every=2_000 eval.episodes=30
    steps: 30_000
    seeds: [21, 22, 23]
  push_rollouts: &sooner
    <<: *push
    run: algo=td3 env=FetchPush eval.every=2_000 eval.episodes=30 rollouts=model
    steps: 20_000
    targets: [{at_least: 0.9}, {of: steps, to: 0.9, at_most: 0.667, times: push_default}]
  push_more_updates:
    <<: *sooner
    run: algo=td3 env=FetchPush eval.every=2_000 eval.episodes=30 algo.updates_per_step=1
  push_shooting:
    <<: *sooner
    run: algo=td3 env=FetchPush eval.every=2_000 eval.episodes=30 planner=shooting
    seeds: [21]
