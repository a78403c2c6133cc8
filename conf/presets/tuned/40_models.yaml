# Model-based methods.
# With no critic, a plan must reach as far as the reward. Smooth noise keeps the search small.
- when: {family: pets, planner: cem}
  set:
    planner: {horizon: 25, spread: 0.4, correlation: 0.95}

- when: {family: pets, planner: cem, env: [Pendulum, FetchReach*]}
  set:
    planner: {horizon: 15, spread: 0.7, correlation: 0.7}

- when: {family: pets, env: Pendulum}
  set:
    steps: 3_000
    eval: {every: 600}
    env: {num_envs: 2}
    algo: {hidden: [48, 48], lr: 5e-3}
    model: {every: 200}

- when: {family: pets, env: FetchReach*}
  set:
    steps: 1_500
    eval: {every: 500}
    algo: {hidden: [64, 64], learning_starts: 250}

- when: {family: pets, env: FetchReach*, planner: [cem, mppi]}
  set:
    planner: {horizon: 4, candidates: 50, iterations: 2}

- when: {family: tdmpc2, env: Pendulum}
  set:
    steps: 6_000
    eval: {every: 2_000}
    algo: {hidden: [64, 64], state_size: 32, lr: 2e-3, lr_schedule: linear, tau: 0.05}

# Model rollouts help only if there are many updates to use it.
- when: {rollouts: model, family: low_utd}
  set:
    algo: {updates_per_step: 5, n_step: 1}

- when: {rollouts: model, family: off_policy_actor_critic, env: Pendulum}
  set:
    steps: 5_000
    eval: {every: 500}
    algo: {learning_starts: 200, updates_per_step: 10}
    model: {hidden: [48, 48], lr: 5e-3, every: 100}

# Sparse rewards are rare in model rollouts until the policy is good, so more of a batch is real.
- when: {rollouts: model, family: low_utd, goal_task: true}
  set:
    algo: {updates_per_step: 1, n_step: 3}
    rollouts: {real_share: 0.5, starts_per_step: 20}

- when: {env: Plane*}
  set:
    model: {hidden: [32, 32], lr: 5e-3, every: 1_000}

- when: {family: low_utd, env: [ThreeLinkReacher, HalfCheetahTargetSpeed]}
  set:
    steps: 50_000
    env: {num_envs: 2}
    eval: {every: 5_000}
    algo: {gamma: 0.95, action_penalty: 0.5}
    model: {hidden: [128, 128], every: 1_000}

- when: {env: FetchP*}
  set:
    model: {hidden: [128, 128], every: 2_000}

- when: {env: FetchP*, rollouts: model}
  set:
    model: {every: 500}

# MapGo: the model pays only if it is fresh, and supplies most of many updates.
- when: &mapgo {relabel: foresight, rollouts: model, family: low_utd}
  set:
    algo: {updates_per_step: 10, n_step: 1, batch_size: 128}
    rollouts: {real_share: 0.05, starts_per_step: 50}
    model: {every: 250}

- when: {<<: *mapgo, env: [Plane, ThreeLinkReacher, HalfCheetahTargetSpeed]}
  set: {steps: 20_000}

# The task's goals are far from all early data. On so few real transitions, the policy can stop short.
- when: {<<: *mapgo, env: Plane*}
  set:
    algo: {updates_per_step: 2, n_step: 3}
    rollouts: {real_share: 0.5, starts_per_step: 20}
    model: {every: 1_000}

- when: {family: muzero, env: [CartPole, Pendulum]}
  set:
    steps: 60_000
    eval: {every: 5_000}

# The cart drifts off the track over hundreds of steps. With a sharp prior, the search seldom tries
# the actions that would turn it back.
- when: {family: muzero, env: CartPole}
  set:
    algo: {n_step: 40, gamma: 0.996, lr_schedule: linear, entropy_weight: 0.3}

- when: {family: muzero, env: Pendulum}
  set:
    algo: {gamma: 0.95, n_step: 5}

# With none of its own goals in a batch, the policy never learns to head for them.
- when: {relabel: foresight}
  set:
    relabel: {probability: 0.8}
