Other people's tasks:
  parking:
    run: +experiment=parking eval.every=0
    steps: 30_000
    seeds: [21, 22, 23]
    note: The experiment allows 100 steps an episode, in place of the task's 500.
    targets: [{at_least: 0.9}]
  parking_hgg:
    run: +experiment=parking goals=hgg eval.every=0
    steps: 30_000
    seeds: [21]
  panda_push_hgg:
    run: algo=td3 env=panda_gym:PandaPush-v3 goals=hgg eval.every=0
    steps: 100_000
    needs: panda_gym
    seeds: [21]
  lunar_lander:
    run: algo=ppo env=LunarLander-v3 eval.every=0
    steps: 300_000
    needs: Box2D
    seeds: [21, 22, 23]
    targets: [{at_least: 200}]
  taxi_masked: &taxi
    run: algo=ppo env=Taxi-v4 eval.every=0
    steps: 100_000
    seeds: [21, 22, 23]
    targets: [{at_least: 0}]
  taxi_unmasked:
    <<: *taxi
    run: algo=ppo env=Taxi-v4 eval.every=0 env.action_masks=false
    targets: []
  cartpole_vector: &vector
    run: algo=ppo env=CartPole env.vector=true eval.every=0
    steps: 1_000_000
    seeds: [21, 22, 23]
    probes: [steps_per_second]
    targets:
      - {at_least: 475}
      - {of: steps_per_second, at_least: 5, times: cartpole_separate}
  cartpole_separate:
    <<: *vector
    run: >-
      algo=ppo env=CartPole env.num_envs=512 algo.rollout=16384 algo.batch_size=2048 algo.epochs=1
      algo.hidden=[32,32] algo.lr=5e-3 eval.every=0
    targets: []
  far_push_from_scratch: &scratch
    run: algo=td3 env=FetchPushInterval eval.every=0
    steps: 16_000
    seeds: [21, 22, 23]
    note: This is twice the warm start's budget. With 20,000 steps, two seeds scored 0.94 and 0.97.
    targets: [{at_most: 0.9}]
  far_push_from_push:
    <<: *scratch
    steps: 8_000
    init: push
    note: A warm start also lowers the learning rate and leaves out the movement bonus.
    targets: [{at_least: 0.9}]
  pong:
    headline: Pong, PPO
    run: >-
      algo=ppo env=ale_py:ALE/Pong-v5 env.vector=true +env.kwargs.repeat_action_probability=0.0
      algo.lr_schedule=constant eval.every=0
    steps: 800_000
    needs: ale_py
    seeds: [21]
    episodes: 10
    note: Without sticky actions, as PPO was published. A random policy scores -20.7. [The curve](media/pong.png) is of training games.
    targets: [{at_least: -18}]
