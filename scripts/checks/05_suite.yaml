# Section, then check name, then its row. scripts/check_table.py describes the fields.
#
# In the suite, nothing is set but the task and its budget. DeepMind Control's steps are decisions,
# of two simulator steps each. The variants are the ablation.
The suite:
  suite_half_cheetah: &gymnasium
    run: env=suite_tasks:SuiteHalfCheetah-v0
    config_dir: scripts
    steps: 100_000
    episodes: 10
    published: {SimbaV2: 7328, MR.Q: 7872, SAC: 6156}
    variant_seeds: 1
    variants: &replay {uniform_replay: replay=uniform}
  suite_hopper:
    <<: *gymnasium
    run: env=suite_tasks:SuiteHopper-v0
    published: {SimbaV2: 2821, MR.Q: 2249, SAC: 1103}
  suite_walker2d:
    <<: *gymnasium
    run: env=suite_tasks:SuiteWalker2d-v0
    published: {SimbaV2: 3023, MR.Q: 3127, SAC: 690}
  suite_ant:
    <<: *gymnasium
    run: env=suite_tasks:SuiteAnt-v0
    published: {SimbaV2: 3881, MR.Q: 2801, SAC: 747}
    targets: [{at_least: 2_500}]
    variants:
      <<: *replay
      plain_scaling: algo.inputs.robust=false
  suite_cheetah_run: &control
    <<: *gymnasium
    run: env=suite_tasks:SuiteCheetahRun-v0
    needs: dm_control
    steps: 50_000
    published: {SimbaV2: 642, MR.Q: 648, SAC: 178}
    variants:
      <<: *replay
      free_weights: algo.unit_weights=false
  suite_walker_run:
    <<: *control
    run: env=suite_tasks:SuiteWalkerRun-v0
    published: {SimbaV2: 680, MR.Q: 479, SAC: 111}
  suite_quadruped_walk:
    <<: *control
    run: env=suite_tasks:SuiteQuadrupedWalk-v0
    episodes: 20
    published: {SimbaV2: 804, MR.Q: 884, SAC: 114}
    variants: *replay
  suite_finger_turn_hard:
    <<: *control
    run: env=suite_tasks:SuiteFingerTurnHard-v0
    episodes: 50
    published: {SimbaV2: 386, MR.Q: 230, SAC: 165}
    variants: *replay
  suite_fetch_push:
    run: env=suite_tasks:SuiteFetchPush-v0
    config_dir: scripts
    steps: 50_000
    targets: [{at_least: 0.9, on_seeds: 2}]
  suite_panda_push:
    run: env=suite_tasks:SuitePandaPush-v0
    config_dir: scripts
    needs: panda_gym
    steps: 70_000
    targets: [{at_least: 0.9, on_seeds: 2}]
