- when: {family: adversarial_imitation}
  set:
    algo: {lr_schedule: linear}

- when: {family: adversarial_imitation, small: true, actions: bounded}
  set:
    algo: {gamma: 0.95, lr: 2e-3}

# Under constant noise, the greedy policy comes to fail in states that noisy play never visits.
- when: {family: vdi}
  set:
    algo: {lr_schedule: linear, explore: {final_scale: 0.2, decay_fraction: 0.7}}

# A density says nothing of states never visited, and with few actions only held ones get far.
- when: {family: vdi, small: true}
  set:
    algo:
      hidden: [64, 64]
      batch_size: 128
      gamma: 0.97
      learning_starts: 4_000
      updates_per_step: 0.4
      explore: {epsilon: 0.3, hold: 12, final_scale: 0.3, decay_fraction: 1.0}

- when: {family: cloning}
  set:
    steps: 20_000
    eval: {every: 5_000}

- when: {family: cloning, goal_task: true}
  set:
    eval: {episodes: 20}
    algo: {hidden: [192, 192, 192], inputs: {clip: 5.0, goal_offset: true}}

- when: {family: uvd}
  set:
    steps: ${larger:${task:steps},100000}
    eval: {episodes: 20}
    algo:
      hidden: [128, 128, 128]
      density: {noise: 0.8, updates_per_step: 0.03}
      density_weight: 40
      nearby_goals: 0.8
      nearby_spread: 1.6
      swapped_goals: 0.0
      action_penalty: 0.1
      updates_per_step: 0.4
      learning_starts: 4_000
      round_steps: 200
