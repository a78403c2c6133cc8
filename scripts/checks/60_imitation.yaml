Imitation, offline learning and value density:
  imitate_pendulum_bc: &pendulum
    run: algo=bc env=Pendulum
    expert: pendulum_sac
    demos: 25
    steps: 5_000
    episodes: 50
    targets: [{at_least: -400}]
  imitate_pendulum_bco: {<<: *pendulum, run: algo=bco env=Pendulum, steps: 8_000}
  imitate_pendulum_gail: {<<: *pendulum, run: algo=gail env=Pendulum, steps: 200_000}
  imitate_pendulum_gaifo: {<<: *pendulum, run: algo=gaifo env=Pendulum, steps: 200_000}
  imitate_pendulum_vdi: {<<: *pendulum, run: algo=vdi env=Pendulum, steps: 30_000}
  two_routes: &routes
    run: algo=flow_bc env=two_routes:TwoRoutes-v0
    config_dir: scripts
    demonstrator: two_routes
    demos: 200
    steps: 20_000
    variants: {bc: algo=bc}
    note: The lead of 0.2 over `bc` that was sought is missed.
    targets: [{at_least: 0.8}]
  two_routes_camera:
    <<: *routes
    run: algo=flow_bc env=two_routes:TwoRoutesCamera-v0
    seeds: [21]
    variants: {blind: "algo.actor.keys=[joints]"}
    note: From the arm's joints and a view of 64 pixels a side.
    targets: [{at_least: 0.3}]
  offline_pendulum_td3_bc: &offline
    run: algo=td3_bc env=Pendulum
    steps: 50_000
    expert: pendulum_sac
    demos: replay
    targets: [{at_least: -200}]
  offline_pendulum_iql: {<<: *offline, run: algo=iql env=Pendulum}
  ford:
    run: +experiment=ford algo=uvd
    steps: 40_000
    seeds: [31, 32, 33]
    probes: [bridge_share]
    variants: {her: algo=td3}
    variant_seeds: 1
    targets: [{at_least: 1.2, times: ford_her}, {of: bridge_share, at_least: 0.9}]
