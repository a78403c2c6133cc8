- when: {family: flow_bc, goal_task: true}
  set:
    eval: {episodes: 20}
    algo: {inputs: {clip: 5.0, goal_offset: true}}

# Random shifts keep an encoder from memorising the demonstrations.
- when: {family: flow_bc, images: true}
  set:
    algo: {batch_size: 64, lr: 1e-3, encoder: {shift: 2}}

- when: {family: flow_bc, images: true, small: true}
  set:
    algo: {encoder: {latent: 32, channels: 8, shift: 1}}

# A loss on held-out episodes costs little, and chooses the best policy.
- when: {family: [bc, flow_bc], simulator: false}
  set:
    eval: {every: 1_000}
