Flow cloning:
  two_routes_bc: &routes
    run: algo=bc env=two_routes:TwoRoutes-v0 eval.every=0
    config_dir: scripts
    demonstrator: two_routes
    demos: 200
    steps: 20_000
  two_routes_flow:
    <<: *routes
    run: algo=flow_bc env=two_routes:TwoRoutes-v0 eval.every=0
    control: two_routes_bc
    note: >-
      The demonstrator pauses at random, and passes a block on either side. `bc` does nearly as well,
      so the lead of 0.2 that was sought is missed.
    targets: [{at_least: 0.8}]
  two_routes_flow_unchunked:
    <<: *routes
    run: algo=flow_bc algo.chunk=1 env=two_routes:TwoRoutes-v0 eval.every=0
  two_routes_flow_camera:
    <<: *routes
    run: algo=flow_bc env=two_routes:TwoRoutesCamera-v0 eval.every=0
    note: From the arm's joints and a drawn view from above, 64 pixels a side.
    seeds: [21]
    targets: [{at_least: 0.3}]
  two_routes_flow_blind:
    <<: *routes
    run: algo=flow_bc env=two_routes:TwoRoutesCamera-v0 algo.actor.keys=[joints] eval.every=0
    seeds: [21]
    note: The row above without its camera, which shows what luck gives.
