# The policy-gradient methods. A task's budget is that of an off-policy learner, and these need more.
- when: {family: policy_gradient}
  set:
    steps: ${larger:${task:steps},300000}
    env: {num_envs: 8}
    eval: {every: 20_000}

# Once a task is solved, advantages are noise, and at a steady rate the policy wanders off.
- when: {family: [ppo, cppo, trac, vmpo]}
  set:
    algo: {lr_schedule: linear}

- when: {family: [ppo, cppo]}
  set:
    algo: {lr: 1e-3}

# Looking only 100 steps ahead, a robot settles for a dash that ends in a fall.
- when: {family: ppo, actions: bounded, small: false, images: false, goal_task: false}
  set:
    algo: {gamma: 0.995}

# Without it, a policy that has drifted into a slow failure no longer tries the way back.
- when: {family: ppo, actions: discrete}
  set:
    algo: {entropy_weight: 0.01}

- when: {family: policy_gradient, small: true}
  set:
    env: {num_envs: 16}

- when: {family: [a2c, trac], small: true}
  set:
    algo: {rollout: 128}

- when: {family: [ppo, cppo, trpo], small: true}
  set:
    algo: {rollout: 1024, batch_size: 256, epochs: 6, lr: 2e-3}

# A batched step costs little more for hundreds of environments than for one.
- when: {family: ppo, small: true, vector: true}
  set:
    steps: 1_000_000
    env: {num_envs: 512}
    eval: {every: 250_000}
    algo: {rollout: 16_384, batch_size: 2048, epochs: 1, hidden: [32, 32], lr: 5e-3}

# V-MPO's weights keep sharpening the policy, until it no longer tries other actions.
- when: {family: vmpo, small: true}
  set:
    algo: {entropy_weight: 0.1}

# Balancing makes the multiplier independent of the cost's scale. With less gain, it lags behind a
# policy that keeps improving, and the cost stays over the limit. With more smoothing, the
# proportional term comes too late to damp, and the cost swings about the limit.
- when: {family: cppo}
  set:
    algo: {balancing: gradient, kp: 1.0, ki: 0.1, smoothing: 0.5}

# Each step is replayed eight times. Unanchored, the policy drifts until its entropy is gone.
- when: {family: vtrace}
  set:
    algo: {kl_weight: 1.0}
