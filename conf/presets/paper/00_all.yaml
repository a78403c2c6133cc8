- when: {}
  set:
    env: {features: false, mirrors: false}
    device: {precision: fp32}

- when: {objects: auto}
  set:
    objects: {bonus: 0.0, replay_share: 0.0, filters: false}
