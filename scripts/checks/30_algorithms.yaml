Off-policy, continuous actions:
  pendulum_ddpg: &pendulum
    run: algo=ddpg env=Pendulum
    steps: 20_000
    targets: [{at_least: -200}]
  pendulum_sac: {<<: *pendulum, run: algo=sac env=Pendulum}
  pendulum_sac_v: {<<: *pendulum, run: algo=sac_v env=Pendulum}
  pendulum_redq: {<<: *pendulum, run: algo=redq env=Pendulum, steps: 4_000}
  pendulum_tqc: {<<: *pendulum, run: algo=tqc env=Pendulum}
  pendulum_crossq: {<<: *pendulum, run: algo=crossq env=Pendulum}
  pendulum_td7: {<<: *pendulum, run: algo=td7 env=Pendulum, seeds: [31, 32, 33]}

Off-policy, discrete actions:
  cartpole_c51: &cartpole
    run: algo=c51 env=CartPole
    steps: 50_000
    episodes: 20
    targets: [{at_least: 475}]
  cartpole_rainbow: {<<: *cartpole, run: algo=rainbow env=CartPole}
  cartpole_dqn: &dqn {<<: *cartpole, run: algo=dqn env=CartPole, steps: 100_000, seeds: [61, 62, 63]}
  cartpole_sarsa: {<<: *dqn, run: algo=sarsa env=CartPole}

Policy gradients:
  cartpole_a2c: {<<: *cartpole, run: algo=a2c env=CartPole, steps: 300_000}
  cartpole_trac: {<<: *cartpole, run: algo=trac env=CartPole, steps: 300_000}
  cartpole_ppo: {<<: *cartpole, run: algo=ppo env=CartPole, steps: 100_000, seeds: [41, 42, 43]}
  cartpole_trpo: {<<: *cartpole, run: algo=trpo env=CartPole, steps: 100_000}
  cartpole_vmpo: &vmpo {<<: *cartpole, run: algo=vmpo env=CartPole, steps: 200_000, seeds: [31, 32, 33]}
  cartpole_vtrace: {<<: *vmpo, run: algo=vtrace env=CartPole}
  renamed_hopper_ppo:
    run: algo=ppo env=suite_tasks:SuiteHopper-v0
    config_dir: scripts
    steps: 300_000
    seeds: [31, 32, 33]
    episodes: 20
    targets: [{at_least: 2_400}]
  memory_ppo:
    run: algo=ppo env=CartPoleNoVelocity algo.recurrent=true
    steps: 100_000
    episodes: 20
    variants: {feed_forward: algo.recurrent=false}
    targets: [{at_least: 450}]
  budget_cppo:
    run: algo=cppo env=Budget algo.cost_limit=12.5 algo.cost_scale=1
    steps: 100_000
    seeds: [31, 32, 33]
    episodes: 20
    probes: [training_cost]
    targets: [{of: training_cost, at_most: 13.75}, {of: cost, at_most: 13.75}, {at_least: 20}]
