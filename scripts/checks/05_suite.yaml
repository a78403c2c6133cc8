# Nothing is set but the task and its budget. DeepMind Control's steps are decisions, of two
# simulator steps each.
The suite:
  suite_half_cheetah:
    run: env=suite_tasks:SuiteHalfCheetah-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    steps: 100_000
    episodes: 10
    published: 7328
  suite_hopper:
    run: env=suite_tasks:SuiteHopper-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    steps: 100_000
    episodes: 10
    published: 2821
  suite_walker2d:
    run: env=suite_tasks:SuiteWalker2d-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    steps: 100_000
    episodes: 10
    published: 3023
  suite_ant:
    run: env=suite_tasks:SuiteAnt-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    steps: 100_000
    episodes: 10
    published: 3881
    targets: [{at_least: 2_500}]
  suite_cheetah_run:
    run: env=suite_tasks:SuiteCheetahRun-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    needs: dm_control
    steps: 50_000
    episodes: 10
    published: 642
  suite_walker_run:
    run: env=suite_tasks:SuiteWalkerRun-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    needs: dm_control
    steps: 50_000
    episodes: 10
    published: 680
  suite_quadruped_walk:
    run: env=suite_tasks:SuiteQuadrupedWalk-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    needs: dm_control
    steps: 50_000
    episodes: 20
    published: 804
  suite_finger_turn_hard:
    run: env=suite_tasks:SuiteFingerTurnHard-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    needs: dm_control
    steps: 50_000
    episodes: 50
    published: 386
  suite_fetch_push:
    run: env=suite_tasks:SuiteFetchPush-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    steps: 50_000
    targets: [{at_least: 0.9, on_seeds: 2}]
  suite_panda_push:
    run: env=suite_tasks:SuitePandaPush-v0 eval.every=0 eval.episodes=1
    config_dir: scripts
    needs: panda_gym
    steps: 70_000
    targets: [{at_least: 0.9, on_seeds: 2}]
