# Section, then check name, then its row. scripts/check_table.py describes the fields.
Robot tasks:
  push:
    run: algo=td3 env=FetchPush
    steps: 60_000
    seeds: [11, 12, 13, 14, 15]
    targets:
      - {at_least: 0.9, at: 40_000}
      - {at_least: 0.9, over: all}
      - {at_least: 0.95}
  push_bf16:
    run: algo=td3 env=FetchPush device.precision=bf16
    steps: 60_000
    seeds: [11, 12]
    note: Needs native bf16. Compare with the first two seeds of `push`.
    targets: [{at_least: 0.9, at: 40_000}, {at_least: 0.95}]
  push_no_knowledge:
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false eval.episodes=30
    steps: 200_000
    stop_at: 0.96
    seeds: [11, 12, 13]
    targets: [{at_least: 0.9}]
  push_sac:
    run: algo=sac env=FetchPush eval.episodes=30
    steps: 100_000
    stop_at: 1.0
    seeds: [1]
    targets: [{at_least: 0.9}]
  push_ddpg:
    run: algo=ddpg env=FetchPush eval.episodes=30
    steps: 100_000
    stop_at: 1.0
    seeds: [1]
    targets: [{at_least: 0.9}]
  reach:
    run: algo=td3 env=FetchReach
    steps: 5_000
    stop_at: 1.0
    targets: [{at_least: 0.98}]
  pick:
    run: algo=td3 env=FetchPickAndPlace eval.episodes=30
    steps: 200_000
    stop_at: 0.96
    targets: [{at_least: 0.9}]
  pick_energy:
    run: algo=td3 env=FetchPickAndPlace replay=energy eval.episodes=30
    steps: 200_000
    stop_at: 0.96
    seeds: [1]
    targets: [{at_least: 0.9}]
  slide:
    run: algo=td3 env=FetchSlide eval.every=50_000
    steps: 500_000
    seeds: [2]
    targets: [{at_least: 0.7}]
  hand_reach:
    run: algo=td3 env=HandReach eval.episodes=30
    steps: 200_000
    stop_at: 0.7
    seeds: [1]
    targets: [{at_least: 0.5}]
  point_maze:
    run: algo=sac env=PointMaze_UMaze-v3
    steps: 60_000
    stop_at: 0.95
    seeds: [1]
    targets: [{at_least: 0.7}]

Off-policy control:
  pendulum_ddpg: &pendulum
    run: algo=ddpg env=Pendulum
    steps: 20_000
    stop_at: -150
    targets: [{at_least: -200}]
  pendulum_td3: {<<: *pendulum, run: algo=td3 env=Pendulum}
  pendulum_sac: {<<: *pendulum, run: algo=sac env=Pendulum}
  pendulum_sac_prioritized: {<<: *pendulum, run: algo=sac env=Pendulum replay=prioritized}
  pendulum_sac_v: {<<: *pendulum, run: algo=sac_v env=Pendulum}
  pendulum_redq: {<<: *pendulum, run: algo=redq env=Pendulum, steps: 4_000}
  cheetah_td3: &cheetah
    run: algo=td3 env=HalfCheetah eval.every=10_000 eval.episodes=3
    steps: 300_000
    stop_at: 5_700
    seeds: [1]
    episodes: 20
    targets: [{at_least: 5_500}]
  cheetah_sac:
    <<: *cheetah
    run: algo=sac env=HalfCheetah
    stop_at: 6_000
