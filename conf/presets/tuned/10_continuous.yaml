# The off-policy actor-critics on tasks without goals.
# Any task: observations in any units, and networks that suit a CPU.
- when: {family: off_policy_actor_critic, goal_task: false}
  set:
    algo: {lr: 1e-3, hidden: [128, 128], batch_size: 128, tau: 0.01, inputs: {normalise: true}}

# Early values can favour one bound in every state, and a tanh that saturates there never recovers.
- when: {family: [ddpg, td3, td7], goal_task: false}
  set:
    algo: {output_penalty: 1e-3}

- when: {family: off_policy_actor_critic, env: Pendulum}
  set:
    steps: 20_000
    eval: {every: 2_000}
    algo: {gamma: 0.98, hidden: [64, 64], tau: 0.02}

- when: {family: redq, env: Pendulum}
  set:
    steps: 4_000
    eval: {every: 500}
    algo: {learning_starts: 400, updates_per_step: 5, policy_delay: 2, critics: 5, round_steps: 4}

- when:
    family: off_policy_actor_critic
    env: [HalfCheetah, Hopper, Walker2d, Ant, Swimmer, Humanoid]
  set:
    steps: 1_000_000
    eval: {every: 20_000, episodes: 5}
    algo:
      hidden: [256, 256]
      batch_size: 256
      tau: 0.005
      learning_starts: 10_000
      round_steps: 50
      inputs: {normalise: false}

- when: {family: [sac, tqc], env: HalfCheetah}
  set:
    algo: {hidden: [128, 128], updates_per_step: 0.5, tau: 0.01}
