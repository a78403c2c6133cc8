- when: {}
  set:
    env: {features: false, mirrors: false}
    device: {precision: fp32}
