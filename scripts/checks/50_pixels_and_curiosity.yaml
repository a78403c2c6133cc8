Pixels, representations and curiosity:
  pixel_sac:
    run: algo=sac env=PixelPoint
    steps: 10_000
    seeds: [31, 32, 33]
    # Seven tenths of the way from random actions (-32.0) to a straight-line controller (-5.6).
    targets: [{at_least: -13.5}]
  spr:
    run: algo=c51 env=Catch represent=spr
    steps: 5_000
    variants: {plain: represent=none}
    targets: [{at_least: 0.8}]
  similarity:
    run: algo=ppo env=Catch +env.kwargs.noise=0.1 represent=similarity
    steps: 30_000
    probes: [view_gap]
    variants: {plain: represent=none}
    targets: [{at_least: 0.8}, {of: view_gap, at_most: 1, times: similarity_plain}]
  vae:
    run: algo=random env=PixelPoint represent=vae
    steps: 10_000
    episodes: 1
    probes: [position_r2]
    variants: {untrained: steps=100}
    targets: [{of: position_r2, at_least: 0.9}]
  predictive:
    run: algo=random env=Pendulum represent=predictive algo.inputs.normalise=true
    steps: 10_000
    episodes: 1
    probes: [last_reward_r2]
    targets: [{of: last_reward_r2, at_least: 0.9}]
  corridor:
    run: algo=ppo env=Corridor bonus=icm
    steps: 100_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 5
    variants: {disagreement: bonus=disagreement, rnd: bonus=rnd, plain: bonus=none}
    targets: [{at_least: 1}]
