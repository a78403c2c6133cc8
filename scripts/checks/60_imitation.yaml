Imitation:
  imitate_pendulum_bc: &pendulum
    run: algo=bc env=Pendulum eval.every=0
    expert: pendulum_sac
    demos: 25
    steps: 5_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 50
    targets: [{at_least: -400}]
  imitate_pendulum_bco: {<<: *pendulum, run: algo=bco env=Pendulum eval.every=0, steps: 8_000}
  imitate_pendulum_gail: {<<: *pendulum, run: algo=gail env=Pendulum eval.every=0, steps: 200_000}
  imitate_pendulum_gaifo: {<<: *pendulum, run: algo=gaifo env=Pendulum eval.every=0, steps: 200_000}
  imitate_pendulum_vdi: {<<: *pendulum, run: algo=vdi env=Pendulum eval.every=0, steps: 30_000}
  imitate_cartpole_bc: &cartpole
    run: algo=bc env=CartPole eval.every=0
    expert: cartpole_ppo
    demos: 10
    steps: 5_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 475}]
  imitate_cartpole_bco:
    <<: *cartpole
    run: algo=bco env=CartPole eval.every=0
    steps: 8_000
    probes: [inverse_accuracy]
    targets: [{at_least: 475}, {of: inverse_accuracy, at_least: 0.95}]
  imitate_cartpole_gail:
    {<<: *cartpole, run: algo=gail env=CartPole eval.every=0, steps: 400_000, seeds: [31, 32, 33, 34, 35]}
  imitate_push_bc:
    run: >-
      algo=bc env=FetchPush algo.demos.successes_only=true algo.demos.max_episodes=200 eval.every=0
    expert: push_default
    demos: 230
    steps: 20_000
    seeds: [21, 22, 23]
    targets: [{at_least: 0.8}]
  imitate_hopper_gail: &hopper
    run: algo=gail env=Hopper eval.every=0
    expert: hopper_ppo
    demos: 25
    steps: 1_000_000
    seeds: [21]
    episodes: 20
    targets: [{at_least: 0.7, times: hopper_ppo}]
  imitate_hopper_gail_random:
    <<: *hopper
    expert: hopper_random
    note: GAIL's reward here also pays for staying upright. This control shows how much that gives.
    targets: [{at_most: 0.7, times: hopper_ppo}]
  hopper_random: {run: algo=random env=Hopper eval.every=0, steps: 100, seeds: [21], episodes: 20}
  imitate_hopper_vdi:
    <<: *hopper
    run: algo=vdi env=Hopper eval.every=0
    steps: 150_000
    note: Its return is still rising at this budget. Prefer GAIL on this task.

Value density:
  uvd_push:
    run: algo=uvd env=FetchPush eval.every=0
    steps: 60_000
    seeds: [21]
    targets: [{at_least: 0.9}]
  ford_her: &ford
    run: +experiment=ford algo=td3
    steps: 40_000
    seeds: [31, 32, 33]
    probes: [bridge_share]
  ford_uvd:
    <<: *ford
    run: +experiment=ford
    seeds: [31, 32, 33, 34, 35]
    targets: [{at_least: 1.2, times: ford_her}, {of: bridge_share, at_least: 0.9}]

Offline:
  offline_pendulum_td3_bc: &offline_pendulum
    run: algo=td3_bc env=Pendulum eval.every=0
    steps: 50_000
    seeds: [21, 22, 23, 24, 25]
    expert: pendulum_sac
    demos: replay
    targets: [{at_least: -200}]
  offline_pendulum_iql: {<<: *offline_pendulum, run: algo=iql env=Pendulum eval.every=0}
  # The data is SAC's first 100k steps, by which it has half its final score.
  offline_cheetah_bc: &offline
    run: algo=bc env=HalfCheetah eval.every=0
    steps: 30_000
    seeds: [21, 22, 23]
    episodes: 10
    expert: cheetah_sac
    demos: replay
    note: >-
      The mean of the data's actions leaves the cheetah standing, so the others must also beat the
      data's mean return, which is under 3,000.
  offline_cheetah_td3_bc: &beats_cloning
    <<: *offline
    run: algo=td3_bc env=HalfCheetah eval.every=0
    note: ""
    targets: [{at_least: 1.3, times: offline_cheetah_bc}, {at_least: 3500}]
  offline_cheetah_iql: {<<: *beats_cloning, run: algo=iql env=HalfCheetah eval.every=0}

Demonstrations in the replay buffer:
  far_pick_demos: &demos
    run: algo=td3 env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    expert: far_pick_hgg
    demos: 25
    note: No gain is seen. `far_pick_her`, which has no demonstrations, scores the same.
    targets: [{at_least: 0.9}]
  far_pick_bc:
    <<: *demos
    run: algo=bc env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
    steps: 20_000
    note: ""
    targets: []
  far_pick_cloning:
    <<: *demos
    run: >-
      algo=td3 env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
      algo.cloning_weight=1 algo.q_filter=false
    steps: 20_000
    seeds: [31, 32, 33]
    note: The seeds share their demonstrations.
    headline: A far pick and place without task knowledge, from 25 demonstrations
    control: far_pick_short
  stack_demos:
    run: env=FetchStack env.features=false env.mirrors=false eval.every=30_000 eval.episodes=10
    steps: 300_000
    seeds: [21, 22]
    demonstrator: stacking
    demos: 25
    targets: [{at_least: 0.9}]
  far_pick_short:
    run: algo=td3 env=FetchPickAndPlaceInterval env.features=false env.mirrors=false eval.every=0
    steps: 20_000
    seeds: [31]
    targets: [{at_most: 0.2}]
