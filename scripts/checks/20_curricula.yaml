Goal curricula:
  pick_obstacle: &obstacle
    run: env=FetchPickObstacle env.features=false env.mirrors=false goals=graph_hgg
    steps: 300_000
    eval_every: 30_000
    variants: {her: goals=none}
    variant_seeds: 1
    targets: [{at_least: 0.85, on_seeds: 2}]
  labyrinth:
    <<: *obstacle
    run: env=FetchPushLabyrinth env.features=false env.mirrors=false goals=graph_hgg
    steps: 1_000_000
    eval_every: 50_000
    seeds: [21, 22]
    note: >-
      The lead over HER that was sought is missed. With or without the curriculum, the agent slides
      the cube over the wall.
    targets: [{at_least: 0.85}]
  stack:
    <<: *obstacle
    run: env=FetchStack env.features=false env.mirrors=false goals=hgg
    steps: 1_500_000
    eval_every: 100_000
    seeds: [31, 32]
    note: HER was expected to stay under 0.1, so the lead is missed. Both sides have `objects=auto`.
    targets: [{at_least: 0.5, on_seeds: 1}]
  stack_demos:
    run: >-
      env=FetchStack env.features=false env.mirrors=false
      replay.demo_share=0.125 algo.cloning_weight=0.3 algo.q_filter=false
    steps: 300_000
    eval_every: 30_000
    seeds: [41, 42]
    demonstrator: stacking
    demos: 25
    targets: [{at_least: 0.9}]
  hand_block:
    <<: *obstacle
    run: env=HandManipulateBlockRotateZ goals=hgg
    steps: 500_000
    eval_every: 50_000
    seeds: [21]
    targets: []
  wall:
    run: algo=td3 env=PlaneWall goals=mega
    steps: 100_000
    seeds: [51, 52, 53]
    variants: {her: goals=none, curriculum_replay: goals=graph_hgg replay=curriculum}
    targets: [{at_least: 0.9}]
  plane_goalgan:
    run: algo=td3 env=Plane goals=goalgan
    steps: 60_000
    targets: [{at_least: 0.9}]
  maze:
    run: +experiment=maze
    steps: 40_000
    seeds: [31]
    episodes: 20
    variants: {no_cloning: algo.hindsight_cloning=0}
    targets: [{at_least: 0.9}]
