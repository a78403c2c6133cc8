Pixels and representations:
  pixel_sac:
    run: algo=sac env=PixelPoint eval.every=0
    steps: 10_000
    seeds: [21, 22, 23, 24, 25]
    # Seven tenths of the way from random actions (-32.0) to a straight-line controller (-5.6).
    targets: [{at_least: -13.5}]
  spot_c51: &spot
    run: algo=c51 env=spot:Spot-v0 eval.every=0
    config_dir: scripts
    steps: 20_000
    seeds: [21, 22, 23]
    note: Chance scores 2.5.
    targets: [{at_least: 9.5}]
  spot_rainbow: {<<: *spot, run: algo=rainbow env=spot:Spot-v0 eval.every=0, note: ""}
  spr_off: &catch
    run: algo=c51 env=Catch
    steps: 5_000
    seeds: [21, 22, 23]
  spr:
    <<: *catch
    run: algo=c51 env=Catch represent=spr
    note: No gain in return is seen from SPR, nor from `similarity` below.
    targets: [{at_least: 0.8}]
  similarity_off: &noisy
    run: algo=ppo env=Catch +env.kwargs.noise=0.1
    steps: 30_000
    probes: [view_gap]
  similarity:
    <<: *noisy
    run: algo=ppo env=Catch +env.kwargs.noise=0.1 represent=similarity
    targets: [{at_least: 0.8}, {of: view_gap, at_most: 1, times: similarity_off}]
  vae_untrained: &vae
    run: algo=random env=PixelPoint represent=vae
    steps: 100
    episodes: 1
    probes: [position_r2]
  vae: {<<: *vae, steps: 10_000, targets: [{of: position_r2, at_least: 0.9}]}
  vae_offset:
    <<: *vae
    run: algo=random env=PixelPoint represent=vae represent.offset=3
    steps: 10_000
    probes: [shuffled_actions_loss]
    targets: [{of: shuffled_actions_loss, at_least: 1.02}]
  predictive:
    run: algo=random env=Pendulum represent=predictive algo.inputs.normalise=true
    steps: 10_000
    episodes: 1
    probes: [last_reward_r2]
    targets: [{of: last_reward_r2, at_least: 0.9}]

Curiosity:
  corridor_plain: &corridor
    run: algo=ppo env=Corridor eval.every=0
    steps: 100_000
    seeds: [21, 22, 23, 24, 25]
    episodes: 5
    targets: [{at_most: 0.5}]
  corridor_icm: &found
    {<<: *corridor, run: algo=ppo env=Corridor eval.every=0 bonus=icm, targets: [{at_least: 1}]}
  corridor_disagreement: {<<: *found, run: algo=ppo env=Corridor eval.every=0 bonus=disagreement}
  corridor_rnd: {<<: *found, run: algo=ppo env=Corridor eval.every=0 bonus=rnd}
  # With no weight on the bonus, the far cells stay unseen.
  fading_icm: &fading
    run: algo=ppo env=Corridor bonus=icm bonus.weight=0 bonus.updates_per_step=0.1
    steps: 5_000
    episodes: 1
    probes: [familiar_bonus]
    targets: [{of: familiar_bonus, at_most: 0.2}]
  fading_disagreement:
    {<<: *fading, run: algo=ppo env=Corridor bonus=disagreement bonus.weight=0 bonus.updates_per_step=0.1}
  fading_rnd: {<<: *fading, run: algo=ppo env=Corridor bonus=rnd bonus.weight=0 bonus.updates_per_step=0.1}
  # An episode that never reaches the flag returns -200.
  car_plain: &car
    run: algo=ppo env=MountainCar eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    episodes: 20
    note: >-
      No gain is seen from the bonuses below. PPO bootstraps at the time limit, so the states that
      it knows sink towards the lowest value and unseen ones look better, which is itself a bonus.
  car_icm: &flag
    <<: *car
    run: algo=ppo env=MountainCar eval.every=0 bonus=icm
    note: ""
    targets: [{at_least: -185}]
  car_disagreement: {<<: *flag, run: algo=ppo env=MountainCar eval.every=0 bonus=disagreement}
  car_rnd: {<<: *flag, run: algo=ppo env=MountainCar eval.every=0 bonus=rnd}
  minigrid_plain: &minigrid
    run: algo=ppo env=MiniGrid-DoorKey-5x5-v0 eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    episodes: 20
    targets: [{at_least: 0.9}]
  minigrid_rnd:
    <<: *minigrid
    run: algo=ppo env=MiniGrid-DoorKey-5x5-v0 eval.every=0 bonus=rnd
    note: No gain is seen. The bonus slows learning here.
