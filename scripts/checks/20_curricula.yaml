# The arms of each comparison differ in the curriculum alone. An arm that never reaches the stop
# counts its whole budget.
Goal curricula:
  plane_her: &plane
    run: algo=ddpg env=Plane
    steps: 60_000
    stop_at: 0.95
    seeds: [1, 2, 3, 4, 5]
  plane_hgg:
    <<: *plane
    run: algo=ddpg env=Plane goals=hgg
    note: >-
      HER is quick here, because "move towards the goal" carries over from near goals to far ones.
      HGG's goals reach the corner by about 4,800 steps, which is already half of HER's total, and
      precision takes the rest. Shorter cycles, or hiding the goal's offset, slowed both arms.
    targets: [{at_least: 0.9}, {of: steps, at_most: 0.5, times: plane_her}]
  plane_goalgan: {<<: *plane, run: algo=ddpg env=Plane goals=goalgan, targets: [{at_least: 0.9}]}
  wall_hgg: &wall {<<: *plane, run: algo=td3 env=PlaneWall goals=hgg, steps: 150_000}
  wall_graph_hgg:
    <<: *wall
    run: algo=td3 env=PlaneWall goals=graph_hgg
    targets: [{at_least: 0.9}, {of: steps, at_most: 0.5, times: wall_hgg}]
  wall_curriculum_replay:
    <<: *wall
    run: algo=td3 env=PlaneWall goals=graph_hgg replay=curriculum
    targets: [{at_least: 0.9}]
  far_push_hgg:
    run: >-
      algo=ddpg env=FetchPushInterval env.features=false env.mirrors=false replay=energy
      eval.episodes=60 goals=hgg
    steps: 300_000
    stop_at: 0.96
    targets: [{at_least: 0.9}]
  far_push_her:
    run: >-
      algo=ddpg env=FetchPushInterval env.features=false env.mirrors=false replay=energy
      eval.episodes=60
    steps: 300_000
    stop_at: 0.9  # by then the target is missed
    until: far_push_hgg
    note: >-
      This learner needs no curriculum here: with plain HER, every seed stopped at an evaluation of
      0.9 before HGG's run of the same seed had ended.
    targets: [{at_most: 0.49}]
  far_pick_hgg:
    run: >-
      algo=ddpg env=FetchPickAndPlaceInterval env.features=false env.mirrors=false replay=energy
      sampler=process eval.episodes=60 goals=hgg
    steps: 500_000
    stop_at: 0.96
    seeds: [1]
    targets: [{at_least: 0.9}]
  far_pick_her:
    run: >-
      algo=ddpg env=FetchPickAndPlaceInterval env.features=false env.mirrors=false replay=energy
      sampler=process eval.episodes=5
    steps: 500_000
    seeds: [1]
  pick_obstacle_graph_hgg: &obstacle
    run: >-
      algo=ddpg env=FetchPickObstacle env.features=false env.mirrors=false replay=energy
      eval.episodes=25 goals=graph_hgg
    steps: 500_000
    stop_at: 0.96
    seeds: [2]  # the preset was tuned on seed 1
    note: >-
      The policy gets the cube over the wall, but throws it where it should set it down, and most
      failures land near the goal. The preset widens `goals.margin` to leave room for the hand.
      It is sensitive: with other learner settings, the goals often cross the wall before the
      policy can grasp from most starts, and the score stays near zero.
    targets: [{at_least: 0.85}]
  pick_obstacle_short_episodes:
    <<: *obstacle
    run: >-
      algo=ddpg env=FetchPickObstacle env.features=false env.mirrors=false replay=energy
      eval.episodes=50 goals=graph_hgg goals.hand_over=0.9 env.max_episode_steps=50
      algo.lr_schedule=linear algo.explore.final_scale=0.25
    seeds: [3]
    note: >-
      Twice the episodes for the same steps, and the same throw. It also scores 0.72 on the task's
      own episodes of 100 steps.
  labyrinth_graph_hgg:
    <<: *obstacle
    run: >-
      algo=ddpg env=FetchPushLabyrinth env.features=false env.mirrors=false replay=energy
      sampler=process sampler.workers=2 eval.episodes=25 goals=graph_hgg
    steps: 1_000_000
    seeds: [1]
    note: ""
