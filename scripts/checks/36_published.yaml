# The notes give mean ± standard deviation at the same step, from curves that their authors released.
# Those are of ten seeds (FlashSAC's of five), on earlier versions of the tasks. Each bound is two
# standard deviations below the first mean.
Beside published curves:
  paper_td3_cheetah: &td3
    run: algo=td3 env=HalfCheetah recipe=paper eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    episodes: 10
    note: TD3's authors 5,514 ± 584; Tianshou 5,336 ± 376.
    targets: [{at_least: 4346}]
  paper_td3_hopper:
    <<: *td3
    run: algo=td3 env=Hopper recipe=paper eval.every=0
    note: >-
      Tianshou 597 ± 288; TD3's authors 659 ± 793. Policies change quickly at this stage. Seed 21's
      last one falls at once, though its training returns over the last 3,000 steps are above 500.
    targets: [{at_least: 21}]
  paper_td3_walker:
    <<: *td3
    run: algo=td3 env=Walker2d recipe=paper eval.every=0
    note: Tianshou 483 ± 174; TD3's authors 770 ± 618.
    targets: [{at_least: 135}]
  paper_sac_cheetah:
    <<: *td3
    run: algo=sac env=HalfCheetah recipe=paper eval.every=0
    note: >-
      SimbaV2's baseline 6,156 ± 738; Tianshou 6,515 ± 514. Our mean is 1.5 and 2.9 standard
      deviations below these, and seed 21 is 2.1 below the first. Tianshou uses a learning rate of
      0.001 and a fixed entropy weight; with those, in the next row, the gap closes.
    targets: [{at_least: 4680}]
  paper_sac_cheetah_tianshou:
    <<: *td3
    run: >-
      algo=sac env=HalfCheetah recipe=paper algo.lr=1e-3 algo.learn_alpha=false algo.alpha=0.2
      eval.every=0
    note: The row above, with Tianshou's learning rate and fixed entropy weight.
    targets: [{at_least: 5487}]
  paper_sac_hopper:
    <<: *td3
    run: algo=sac env=Hopper recipe=paper eval.every=0
    note: >-
      SimbaV2's baseline 1,103 ± 388; Tianshou 2,613 ± 991. Our mean is 0.9 and 1.9 standard
      deviations below these. Rounding changes a run: on an Intel processor seeds 22 and 23 score
      299, which misses the bound, and 634.
    targets: [{at_least: 327}]
  paper_sac_hopper_tianshou:
    <<: *td3
    run: >-
      algo=sac env=Hopper recipe=paper algo.lr=1e-3 algo.learn_alpha=false algo.alpha=0.2
      eval.every=0
    note: The row above, with Tianshou's learning rate and fixed entropy weight.
    targets: [{at_least: 631}]
  paper_sac_walker:
    <<: *td3
    run: algo=sac env=Walker2d recipe=paper eval.every=0
    note: SimbaV2's baseline 690 ± 254; Tianshou 1,305 ± 795.
    targets: [{at_least: 182}]
  paper_ppo_cheetah: &ppo
    <<: *td3
    run: algo=ppo env=HalfCheetah recipe=paper eval.every=0
    steps: 300_000
    note: >-
      Tianshou 3,927 ± 996; FlashSAC's baseline 868 ± 513. Implementations differ fourfold here. Our
      mean is 1.8 standard deviations below the first, and every seed is above the second.
    targets: [{at_least: 1935}]
  paper_ppo_hopper:
    <<: *ppo
    run: algo=ppo env=Hopper recipe=paper eval.every=0
    note: Tianshou 884 ± 298; FlashSAC's baseline 728 ± 272.
    targets: [{at_least: 288}]
  paper_ppo_walker:
    <<: *ppo
    run: algo=ppo env=Walker2d recipe=paper eval.every=0
    note: Tianshou 1,986 ± 756; FlashSAC's baseline 910 ± 353.
    targets: [{at_least: 474}]
