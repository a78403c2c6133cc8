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
    seeds: [41, 42, 43, 44, 45]
    note: HER mostly finds the way by luck, so a curriculum can only add reliability here.
    targets: [{at_most: 0.3}]
  wall_graph_hgg: &round
    <<: *wall
    run: algo=td3 env=PlaneWall goals=graph_hgg eval.every=10_000
    seeds: [41, 42, 43, 44, 45]
    targets: [{at_least: 0.9}]
    note: ""
  wall_mega: {<<: *round, run: algo=td3 env=PlaneWall goals=mega eval.every=10_000}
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
    note: No gain is seen. HER alone solves this task in the same budget.
  maze_no_cloning: &maze
    run: +experiment=maze eval.every=0 algo.hindsight_cloning=0
    steps: 40_000
    seeds: [31]
    episodes: 20
    targets: [{at_most: 0.3}]
  maze_her:
    <<: *maze
    run: +experiment=maze eval.every=0
    note: With hindsight cloning, HER needs no curriculum here, so the next two rows show no gain.
  maze_graph_hgg: &far_cell
    <<: *maze
    run: +experiment=maze eval.every=0 goals=graph_hgg
    seeds: [31, 32, 33, 34, 35]
    targets: [{at_least: 0.9}]
  maze_mega: {<<: *far_cell, run: +experiment=maze eval.every=0 goals=mega}
  pick_obstacle_her: &obstacle
    run: algo=td3 env=FetchPickObstacle env.features=false env.mirrors=false eval.every=50_000
    steps: 500_000
    seeds: [21]
  pick_obstacle_graph_hgg:
    <<: *obstacle
    run: >-
      algo=td3 env=FetchPickObstacle env.features=false env.mirrors=false eval.every=50_000
      goals=graph_hgg
    seeds: [21, 22, 23]
    headline: Lifting a cube over a wall, with graph HGG
    control: pick_obstacle_her
    note: The first seed has the control's commit and machine.
    targets: [{at_least: 0.85, on_seeds: 2}, {at_least: 0.5}]
  labyrinth_her:
    <<: *obstacle
    run: +experiment=labyrinth env.features=false env.mirrors=false eval.every=50_000
    seeds: [31]
  labyrinth_graph_hgg:
    <<: *obstacle
    run: >-
      +experiment=labyrinth env.features=false env.mirrors=false eval.every=50_000
      goals=graph_hgg
    seeds: [31, 32]
    note: >-
      The goals get round the last corner late in the run, which leaves little time for the task's
      own. No gain over `labyrinth_her` is seen. The authors' median at this budget is 0.26.
    targets: [{at_least: 0.9}]
  throw_graph_hgg:
    <<: *obstacle
    run: >-
      algo=td3 env=FetchPickAndThrow env.features=false env.mirrors=false eval.every=50_000
      goals=graph_hgg
    note: There is no control, so this row does not show how much the curriculum adds.

# Turning a curriculum on must be safe where none is needed.
Curricula on easy tasks:
  safe_push_her: &safe
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false eval.every=5_000
    steps: 80_000
    seeds: [21, 22, 23]
  safe_push_hgg:
    <<: *safe
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false eval.every=5_000 goals=hgg
    targets: [{of: steps, to: 0.9, at_most: 1.25, times: safe_push_her}]
  safe_far_push_her:
    <<: *safe
    run: algo=td3 env=FetchPushInterval env.features=false env.mirrors=false eval.every=5_000
  safe_far_push_hgg:
    <<: *safe
    run: >-
      algo=td3 env=FetchPushInterval env.features=false env.mirrors=false eval.every=5_000
      goals=hgg
    targets: [{of: steps, to: 0.9, at_most: 1.25, times: safe_far_push_her}]
