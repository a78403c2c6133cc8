Discrete control:
  cartpole_a2c: &cartpole
    run: algo=a2c env=CartPole eval.every=0
    steps: 300_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 20
    targets: [{at_least: 475}]
  cartpole_trac: {<<: *cartpole, run: algo=trac env=CartPole eval.every=0}
  cartpole_ppo:
    <<: *cartpole
    run: algo=ppo env=CartPole eval.every=0
    steps: 100_000
    seeds: [41, 42, 43]
  cartpole_trpo: {<<: *cartpole, run: algo=trpo env=CartPole eval.every=0, steps: 100_000}
  cartpole_vmpo:
    {<<: *cartpole, run: algo=vmpo env=CartPole eval.every=0, steps: 200_000, seeds: [31, 32, 33, 34, 35]}
  cartpole_c51: &steady
    run: algo=c51 env=CartPole eval.every=0
    steps: 50_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 20
    targets: [{at_least: 475}]
  cartpole_vtrace:
    <<: *steady
    run: algo=vtrace env=CartPole eval.every=0
    steps: 200_000
    seeds: [31, 32, 33, 34, 35]
  cartpole_dqn: &dqn
    <<: *steady
    run: algo=dqn env=CartPole eval.every=0
    steps: 100_000
    seeds: [61, 62, 63, 64, 65, 66, 67, 68, 69, 70]
  cartpole_rainbow: {<<: *steady, run: algo=rainbow env=CartPole eval.every=0}
  cartpole_sarsa: {<<: *dqn, run: algo=sarsa env=CartPole eval.every=0}
  acrobot_ppo:
    {<<: *steady, run: algo=ppo env=Acrobot eval.every=0, steps: 100_000, targets: [{at_least: -100}]}
  acrobot_c51: &swing
    <<: *steady
    run: algo=c51 env=Acrobot eval.every=0
    steps: 60_000
    targets: [{at_least: -100}]
  acrobot_dqn: {<<: *swing, run: algo=dqn env=Acrobot eval.every=0, seeds: [31, 32, 33, 34, 35]}
  memory_ppo: &memory
    run: algo=ppo env=CartPoleNoVelocity eval.every=0 algo.recurrent=true
    steps: 100_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 450}]
  memory_ppo_feed_forward:
    {<<: *memory, run: algo=ppo env=CartPoleNoVelocity eval.every=0, targets: [{at_most: 450}]}

Policy gradients on continuous control:
  balance_a2c: &balance
    run: algo=a2c env=InvertedPendulum eval.every=0
    steps: 300_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 950}]
  balance_trac: {<<: *balance, run: algo=trac env=InvertedPendulum eval.every=0, seeds: [31, 32, 33]}
  balance_ppo: {<<: *balance, run: algo=ppo env=InvertedPendulum eval.every=0, steps: 100_000}
  balance_trpo: {<<: *balance, run: algo=trpo env=InvertedPendulum eval.every=0, steps: 100_000}
  balance_vtrace: {<<: *balance, run: algo=vtrace env=InvertedPendulum eval.every=0, steps: 200_000}
  balance_vmpo: &vmpo
    <<: *balance
    run: algo=vmpo env=InvertedPendulum eval.every=0
    steps: 200_000
    seeds: [31, 32, 33]
  balance_vmpo_beta: {<<: *vmpo, run: algo=vmpo env=InvertedPendulum eval.every=0 algo.distribution=beta}
  renamed_hopper_ppo:
    run: algo=ppo env=suite_tasks:SuiteHopper-v0 eval.every=0
    config_dir: scripts
    steps: 300_000
    seeds: [31, 32, 33]
    episodes: 20
    targets: [{at_least: 2_400}]
  hopper_ppo:
    run: algo=ppo env=Hopper eval.every=0
    steps: 1_000_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 2_000}]

Cost limits:
  budget_cppo: &budget
    run: algo=cppo env=Budget algo.cost_limit=12.5 algo.cost_scale=1 eval.every=0
    steps: 100_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 20
    probes: [training_cost]
    targets: [{of: training_cost, at_most: 13.75}, {of: cost, at_most: 13.75}, {at_least: 20}]
  budget_ppo:
    <<: *budget
    run: algo=ppo env=Budget eval.every=0
    seeds: [21]
    targets: [{of: cost, at_least: 13.75}]
  speed_limit_cppo: &speed_limit
    run: algo=cppo env=HalfCheetahSpeedLimit eval.every=0
    steps: 500_000
    seeds: [21, 22, 23]
    episodes: 20
    probes: [training_cost]
    note: >-
      The limit is 25, and applies to the stochastic policy. `training_cost` is that policy's mean
      over the second half of the run, and `cost` is the greedy policy's.
    targets: [{of: training_cost, at_most: 27.5}, {of: cost, at_most: 27.5}, {at_least: 1_000}]
  speed_limit_ppo:
    <<: *speed_limit
    run: algo=ppo env=HalfCheetahSpeedLimit eval.every=0
    seeds: [21]
    note: ""
    targets: [{of: cost, at_least: 27.5}]

A bandit:
  bandit_a2c: &bandit
    run: algo=a2c env=ContextualBandit eval.every=0
    steps: 20_000
    seeds: [21, 22, 23]
    targets: [{at_least: 10}]
  bandit_trac: {<<: *bandit, run: algo=trac env=ContextualBandit eval.every=0}
  bandit_ppo: {<<: *bandit, run: algo=ppo env=ContextualBandit eval.every=0}
  bandit_trpo: {<<: *bandit, run: algo=trpo env=ContextualBandit eval.every=0}
  bandit_vmpo: {<<: *bandit, run: algo=vmpo env=ContextualBandit eval.every=0}
  bandit_vtrace: {<<: *bandit, run: algo=vtrace env=ContextualBandit eval.every=0}
  bandit_dqn: {<<: *bandit, run: algo=dqn env=ContextualBandit eval.every=0}
  bandit_sarsa: {<<: *bandit, run: algo=sarsa env=ContextualBandit eval.every=0}
  bandit_c51: {<<: *bandit, run: algo=c51 env=ContextualBandit eval.every=0}
  bandit_rainbow: {<<: *bandit, run: algo=rainbow env=ContextualBandit eval.every=0}
