# The off-policy actor-critics on tasks without goals.
- when: {family: [off_policy_actor_critic, simba_v2]}
  set:
    algo: {gamma: "${task:discount}"}

# Observations in any units, and networks that suit a CPU.
- when: {family: off_policy_actor_critic, goal_task: false}
  set:
    algo: {lr: 1e-3, hidden: [128, 128], batch_size: 128, tau: 0.01, inputs: {normalise: true}}

# Early values can favour one bound in every state, and a tanh that saturates there never recovers.
- when: {family: [ddpg, td3, td7], goal_task: false}
  set:
    algo: {output_penalty: 1e-3}

- when: {family: off_policy_actor_critic, goal_task: false, small: true}
  set:
    algo: {hidden: [64, 64], tau: 0.02}

- when: {family: redq, goal_task: false, small: true}
  set:
    algo: {learning_starts: 400, updates_per_step: 5, policy_delay: 2, critics: 5, round_steps: 4}
