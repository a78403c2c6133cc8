The worked example:
  example:
    run: +experiment=docking
    config_dir: examples
    steps: 2_000
    targets: [{at_least: 0.95}]
