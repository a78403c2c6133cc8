# Each learner has its defaults. Published SAC scores 6,156 ± 738 on HalfCheetah at 100k steps, and
# the floor is two standard deviations below that.
Recent learners:
  cheetah_sac: &cheetah
    run: algo=sac env=HalfCheetah eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    episodes: 10
  cheetah_tqc: &floor
    <<: *cheetah
    run: algo=tqc env=HalfCheetah eval.every=0
    targets: [{at_least: 4680}]
  cheetah_crossq:
    <<: *floor
    run: algo=crossq env=HalfCheetah eval.every=0
  cheetah_td7:
    <<: *cheetah
    run: algo=td7 env=HalfCheetah eval.every=0
    seeds: [22, 23, 24]
    note: >-
      Seed 22 trains at about 10,000 too, but its final policy tumbles in most episodes.
    targets: [{at_least: 1, times: cheetah_sac}]
  cheetah_td7_checkpoints:
    <<: *cheetah
    run: algo=td7 env=HalfCheetah algo.checkpoints=true eval.every=0
    seeds: [22, 23, 24]
    note: The row above, on the same seeds, keeping the policy whose worst return is best.
    targets: [{at_least: 1, times: cheetah_sac}]
  hopper_sac: &hopper
    <<: *cheetah
    run: algo=sac env=Hopper eval.every=0
  hopper_td7:
    <<: *hopper
    run: algo=td7 env=Hopper eval.every=0
    note: Seeds differ by more than the learners do. Most runs of either still fall.
    targets: [{at_least: 1, times: hopper_sac}]
  push_tqc:
    run: algo=tqc env=FetchPush eval.every=0
    steps: 60_000
    seeds: [21, 22, 23]
    targets: [{at_least: 0.9}]
