# Model-based methods.
# With no critic, a plan must reach as far as the reward. Smooth noise keeps the search small.
- when: {family: pets, planner: cem}
  set:
    planner: {horizon: 25, spread: 0.4, correlation: 0.95}

- when: {family: pets, planner: cem, small: true}
  set:
    planner: {horizon: 15, spread: 0.7, correlation: 0.7}

- when: {family: pets, planner: [cem, mppi], goal_task: false}
  set:
    planner: {shortened: 0.125}

- when: {family: pets, small: true}
  set:
    algo: {hidden: [48, 48], lr: 5e-3}

- when: {family: pets, planner: [cem, mppi], short_episodes: true}
  set:
    planner: {horizon: 8, spread: 0.7, correlation: 0.7}

- when: {family: tdmpc2, small: true}
  set:
    algo: {hidden: [64, 64], state_size: 32, lr: 2e-3, lr_schedule: linear, tau: 0.05}

# Model rollouts help only if there are many updates to use it.
- when: {rollouts: model, family: [low_utd, simba_v2]}
  set:
    algo: {updates_per_step: 5, n_step: 1}

- when: {rollouts: model, family: off_policy_actor_critic, goal_task: false, small: true}
  set:
    algo: {learning_starts: 200, updates_per_step: 10}
    model: {hidden: [48, 48], lr: 5e-3, every: 100}

- when: {family: low_utd, goal_task: true}
  set:
    model: {hidden: [128, 128], every: 1_000}

# Sparse rewards are rare in model rollouts until the policy is good, so more of a batch is real.
- when: {rollouts: model, family: low_utd, goal_task: true}
  set:
    algo: {updates_per_step: 1, n_step: 3}
    rollouts: {real_share: 0.5, starts_per_step: 20}
    model: {every: 500}

# MapGo: the model pays only if it is fresh, and supplies most of many updates.
- when: &mapgo {relabel: foresight, rollouts: model, family: low_utd}
  set:
    algo: {updates_per_step: 10, n_step: 1, batch_size: 128}
    rollouts: {real_share: 0.05, starts_per_step: 50}
    model: {every: 250}

# A small task is learned from few real transitions, on which the policy can stop short of its goals.
- when: {<<: *mapgo, small: true}
  set:
    algo: {updates_per_step: 2, n_step: 3}
    rollouts: {real_share: 0.5, starts_per_step: 20}

- when: {family: low_utd, goal_task: true, small: true}
  set:
    model: {hidden: [32, 32], lr: 5e-3, every: 1_000}

# With a sharp prior, the search seldom tries the actions that would undo a slow drift.
- when: {family: muzero, actions: discrete}
  set:
    algo: {n_step: 40, gamma: 0.996, lr_schedule: linear, entropy_weight: 0.3}

- when: {family: muzero, actions: bounded}
  set:
    algo: {gamma: 0.95, n_step: 5}

# With none of its own goals in a batch, the policy never learns to head for them.
- when: {relabel: foresight}
  set:
    relabel: {probability: 0.8}
