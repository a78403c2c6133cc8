# Section, then check name, then its row. scripts/check_table.py describes the fields.
Robot tasks:
  push:
    run: algo=td3 env=FetchPush
    steps: 30_000
    headline: FetchPush, TD3 with HER
    seeds: [31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
    targets: [{at_least: 0.9}]
  push_no_knowledge:
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false eval.every=0
    steps: 80_000
    seeds: [31, 32, 33]
    targets: [{at_least: 0.9}]
  push_no_bonus:
    run: algo=td3 env=FetchPush bonus=none
    steps: 30_000
    seeds: [21, 22, 23]
  push_no_lasso:
    run: algo=td3 env=FetchPush env.features=false env.mirrors=false objects.lasso=0 eval.every=0
    steps: 80_000
    seeds: [31, 32, 33]
    note: The control of `push_no_knowledge`, which shows the lasso's gain.
  panda_push:
    run: algo=td3 env=panda_gym:PandaPush-v3 eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    needs: panda_gym
    targets: [{at_least: 0.9, on_seeds: 2}]
  reach:
    run: algo=td3 env=FetchReach eval.every=0
    steps: 5_000
    seeds: [21, 22, 23]
    targets: [{at_least: 0.98}]
  pick:
    headline: FetchPickAndPlace, TD3 with HER
    run: algo=td3 env=FetchPickAndPlace eval.every=0
    steps: 60_000
    seeds: [31, 32, 33]
    targets: [{at_least: 0.9}]
  pick_energy:
    run: algo=td3 env=FetchPickAndPlace replay=energy eval.every=0
    steps: 60_000
    seeds: [21, 22, 23]
    note: No gain over `pick` is seen.
    targets: [{at_least: 0.9}]
  slide:
    run: +experiment=slide eval.every=0
    steps: 300_000
    seeds: [21, 22, 23]
    note: With the general goal-task settings the puck stops short, so this task has an experiment.
    targets: [{at_least: 0.8, on_seeds: 2}]
  hand_reach:
    run: +experiment=hand_reach eval.every=0
    steps: 100_000
    seeds: [21]
    targets: [{at_least: 0.5}]

Off-policy control:
  pendulum_ddpg: &pendulum
    run: algo=ddpg env=Pendulum eval.every=0
    steps: 20_000
    seeds: [21, 22, 23, 24, 25]
    targets: [{at_least: -200}]
  pendulum_td3: {<<: *pendulum, run: algo=td3 env=Pendulum eval.every=0}
  pendulum_sac: {<<: *pendulum, run: algo=sac env=Pendulum eval.every=0}
  pendulum_sac_v: {<<: *pendulum, run: algo=sac_v env=Pendulum eval.every=0}
  pendulum_redq: {<<: *pendulum, run: algo=redq env=Pendulum eval.every=0, steps: 4_000}
  pendulum_tqc: {<<: *pendulum, run: algo=tqc env=Pendulum eval.every=0}
  pendulum_crossq: {<<: *pendulum, run: algo=crossq env=Pendulum eval.every=0}
  pendulum_td7: {<<: *pendulum, run: algo=td7 env=Pendulum eval.every=0, seeds: [31, 32, 33, 34, 35]}
