# The arms of each comparison differ in the curriculum alone, and every curriculum has its defaults.
Goal curricula:
  plane_goalgan:
    run: algo=td3 env=Plane goals=goalgan eval.every=0
    steps: 60_000
    seeds: [21, 22, 23, 24, 25]
    targets: [{at_least: 0.9}]
  wall_her: &wall
    run: algo=td3 env=PlaneWall eval.every=10_000
    steps: 100_000
    seeds: [31]
    targets: [{at_most: 0.3}]
  wall_graph_hgg: &round
    <<: *wall
    run: algo=td3 env=PlaneWall goals=graph_hgg eval.every=10_000
    seeds: [31, 32, 33, 34, 35]
    targets: [{at_least: 0.9}]
    headline: Round a wall, with graph HGG
    control: wall_her
  wall_mega:
    <<: *round
    run: algo=td3 env=PlaneWall goals=mega eval.every=10_000
    headline: The same with MEGA
  far_pick_her: &far
    run: algo=td3 env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
    steps: 100_000
    seeds: [21]
    targets: [{at_most: 0.2}]
  far_pick_hgg:
    <<: *far
    run: >-
      algo=td3 env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
      goals=hgg
    seeds: [21, 22, 23]
    targets: [{at_least: 0.9}]
    note: No gain is seen. HER alone solves this task as soon.
  pick_obstacle_graph_hgg:
    run: algo=td3 env=FetchPickObstacle env.features=false env.mirrors=false goals=graph_hgg
    steps: 500_000
    seeds: [21, 22, 23]
    targets: [{at_least: 0.85, on_seeds: 2}, {at_least: 0.5}]
  labyrinth_graph_hgg:
    run: algo=td3 env=FetchPushLabyrinth env.features=false env.mirrors=false goals=graph_hgg
    steps: 500_000
    seeds: [21, 22]
    targets: [{at_least: 0.9}]
