# Small runs. Under each, by section, values that must each change the weights that it learns.

- run: algo=td3 env=Pendulum
  algo: >-
    lr=0.1 gamma=0.5 batch_size=4 hidden=[4] activation=tanh init=xavier output_scale=0.1
    optimiser=rmsprop adam_beta1=0.5 optimiser_eps=0.1 weight_decay=0.1 lr_schedule=linear
    lr_milestones=[0.5] max_grad_norm=1e-6 inputs.normalise=false learning_starts=40
    updates_per_step=0.5 round_steps=10 n_step=3 reward_scale=3 tau=0.9 target_every=1 critic_lr=0.1
    critics=3 policy_delay=1 critic_warmup=8 action_penalty=1 trust_region=1e-9 target_limit=0.01
    target_noise=0 target_noise_clip=0.01 output_penalty=1 encoder.module=own_networks.Noisy
  algo.explore: epsilon=0.9 sigma=0.9 correlation=0.9 hold=5 final_scale=0.1
  algo.actor: module=own_networks.Noisy hidden=[4] norm=layer dropout=0.5 residual=true
  algo.critic: module=own_networks.Noisy hidden=[4] norm=layer dropout=0.5 residual=true
  replay: capacity=20

- run: >-
    algo=td3 env=Pendulum algo.lr_milestones=[0.5] algo.inputs.normalise=true algo.n_step=3
    algo.explore.final_scale=0.1 algo.action_penalty=1
  algo: >-
    lr_factor=0.5 inputs.clip=0.1 inputs.min_std=5 explore.decay_fraction=0.3 n_step_end=0.5
    penalties_end=0.5

- run: >-
    algo=td3 env=Pendulum algo.actor.module=own_networks.Noisy algo.critic.module=own_networks.Noisy
    algo.encoder.module=own_networks.Noisy
  algo: actor.kwargs={width:3} critic.kwargs={width:3} encoder.kwargs={width:3}

- run: algo=td3 env=Pendulum demos=demos.npz algo.cloning_weight=1
  algo: cloning_weight=0.1 q_filter=false
  replay: demo_share=0.9

- run: algo=td3 env=PixelPoint
  algo.encoder: latent=7 channels=4 peak=100 shift=3 sub_pixel=true tau=0.9 frozen=true

- run: algo=td3 env=Plane
  algo: >-
    inputs.goal_offset=false hindsight_cloning=1 clip_to_task=false actor.keys=[observation]
    critic.keys=[observation]
  relabel: strategy=final probability=0.2 noise=1 trivial_distance=10

- run: algo=td3 env=Plane relabel.trivial_distance=10
  relabel: keep_trivial=0.9

- run: algo=sac env=Pendulum
  algo: >-
    alpha=0.1 learn_alpha=false alpha_lr=0.1 entropy_per_dimension=5 prior=normal value_network=true
    reparameterise=false target_critics=1 actor_critics=mean

- run: algo=td7 env=Pendulum algo.embedding=8
  algo: embedding=4 critic_activation=tanh checkpoints=true

- run: algo=simba_v2 env=Pendulum
  algo: atoms=5 unit_weights=false min_alpha=0.1 pessimism=0 max_hold=1

- run: algo=td3 env=InvertedDoublePendulum
  algo: inputs.robust=false

- run: algo=tqc env=Pendulum
  algo: quantiles=7 dropped=10

- run: algo=iql env=Pendulum demos=demos.npz
  algo: online=true expectile=0.9 inverse_temperature=0.1 max_weight=0.01

- run: algo=dqn env=CartPole algo.lr=0.3 algo.huber=1 algo.tau=0.001 algo.updates_per_step=1
  algo: double=false dueling=false noisy=0.5 huber=0.01

- run: algo=c51 env=CartPole
  algo: atoms=11 v_min=-50 v_max=500

- run: algo=ppo env=Pendulum algo.lr=0.03
  algo: >-
    distribution=beta log_std=0.5 std_from_state=true value_weight=5 entropy_weight=1 recurrent=true
    rollout=40 gae_lambda=0.1 normalise_advantage=false normalise_reward=false reward_clip=0.01
    epochs=1 clip=0.01 clip_schedule=linear value_clip=0.001 ratio_cap=1.01 smoothness=5
    inputs.history=2 lr_schedule=adaptive

- run: algo=ppo env=Pendulum algo.lr_schedule=adaptive
  algo: target_kl=1e-12 separate_clipping=true

- run: algo=ppo env=CartPole algo.recurrent=true algo.sequence_length=5
  algo: memory=4 sequence_length=2 previous_action=true previous_reward=true

- run: algo=trpo env=Pendulum
  algo: max_kl=0.1 damping=1 cg_steps=1

- run: algo=trpo env=Pendulum algo.max_kl=20
  algo: backtracks=1 backtrack_ratio=0.3

- run: algo=vmpo env=Pendulum algo.lr=0.03
  algo: multiplier_lr=0.5 temperature_bound=5 mean_bound=5 spread_bound=5 popart_rate=0.9

- run: algo=vmpo env=CartPole algo.lr=0.03
  algo: kl_bound=5

- run: algo=vtrace env=CartPole algo.lr=0.03
  algo: kl_weight=5 rho_clip=0.5 c_clip=0.5

- run: algo=cppo env=Budget algo.cost_limit=0.01 algo.kd=1 algo.limit_changes_at=50
  algo: >-
    cost_limit=100 cost_scale=3 objective=plain final_cost_limit=100 kp=5 ki=5 kd=50 smoothing=0.1
    balancing=kl quadratic_weight=5 cost_value_weight=9

- run: algo=cppo env=Budget algo.cost_limit=0.01 algo.kd=1 steps=200
  algo: derivative_delay=3

- run: algo=cppo env=Budget algo.cost_limit=0.01 algo.final_cost_limit=100
  algo: limit_changes_at=50

- run: algo=bc env=Pendulum demos=demos.npz
  algo: demos.max_episodes=1 demos.every=3 held_out=0.5

- run: algo=flow_bc env=Pendulum demos=demos.npz
  algo: chunk=3

- run: algo=bco env=Pendulum demos=demos.npz
  algo: rounds=1 inverse_hidden=[4] inverse_updates=9 cloning_updates=9

- run: algo=gail env=Pendulum demos=demos.npz
  reward: >-
    sees=next_obs form=gail hidden=[4] lr=0.1 batch_size=4 updates_per_step=0.2 gradient_penalty=9
    demos.max_episodes=1 demos.every=3

- run: algo=uvd env=Plane algo.goal_scale=5 algo.gamma=0.5
  algo.density: >-
    couplings=4 hidden=[4] lr=0.1 batch_size=4 updates_per_step=0.3 horizon=3 newest=10 noise=2
  algo: >-
    goal_scale=3 goal_dimensions=1 density_weight=1 backup=max swapped_goals=0.4 nearby_goals=0.2
    nearby_spread=9

- run: algo=vdi env=Pendulum demos=demos.npz
  algo: freeze_every=1

- run: algo=muzero env=Pendulum
  algo: state_size=4 unroll=2 simulations=4 candidates=3 reanalyse=0.1 value_limit=10

- run: algo=tdmpc2 env=Pendulum algo.state_size=8
  algo: >-
    norm=none critic_dropout=0.5 encoder_lr_scale=0.9 rho=0.9 consistency_weight=1 reward_weight=9
  algo.plan: >-
    horizon=2 candidates=32 prior_candidates=2 elites=2 iterations=1 temperature=0.1 explores=true

- run: algo=pets env=Pendulum model.members=4 model.max_steps=6
  model: members=3 elites=1 ending_hidden=null every=40 max_transitions=16 max_steps=3
  planner: >-
    horizon=4 candidates=30 sample=true iterations=1 spread=0.1 min_spread_share=0.5 correlation=0.1
    kept_share=0.5 elites=2 particles=3

- run: algo=pets env=InvertedPendulum model.max_steps=6 planner.shortened=0.3
  planner: shortened=1 shortened_spread=0.2

- run: algo=pets env=Pendulum planner=mppi
  planner: temperature=5

- run: algo=td3 env=Pendulum planner=shooting
  planner: terminal_value=50

- run: algo=td3 env=Pendulum rollouts=model
  rollouts: length=1 starts_per_step=20 starts_at_once=20 capacity=60 real_share=0.6
  model: hidden=[4] lr=0.1 batch_size=4 weight_decay=0.5

- run: algo=td3 env=Plane relabel=foresight
  relabel: horizon=2

- run: algo=td3 env=Pendulum replay=prioritized
  replay: exponent=0.1 correction=0.9 final_correction=0.1 floor=5 batches_at_once=1

- run: algo=td3 env=Plane replay=energy
  replay: share=0.2 max_gain=1e-6 min_movement=100

- run: algo=td3 env=Plane replay=energy replay.max_gain=0.5
  replay: step_seconds=1e-4

- run: algo=td3 env=Plane replay=curriculum
  replay: candidates=2 max_trade_off=0.01

- run: algo=td3 env=Plane replay=curriculum replay.max_trade_off=5 goals=hgg steps=200
  replay: width=99

- run: algo=td3 env=object_envs:Scripted-v0 steps=300
  objects: bonus=0.1 fade_fraction=1 max_fade_steps=10 replay_share=0.1 filters=false

- run: algo=td3 env=Plane goals=hgg steps=400
  goals: >-
    paced=false radius=0.5 target_success=0.9 pace_rate=0.5 min_task_share=0.9 episodes=3 pool=2
    min_movement=100

- run: algo=td3 env=Plane goals=mega steps=200
  goals: candidates=2 density_samples=5 bandwidth=5

- run: algo=td3 env=Plane goals=goalgan goals.trials=2 steps=200
  goals: new_goals=3 trials=3 noise=0.9 archive_spacing=9 gan_steps=9 lr=0.1 hidden=[4]

- run: algo=td3 env=Pendulum bonus=disagreement
  bonus: weight=9 schedule=linear lr=0.1 batch_size=8 updates_per_step=0.2 width=4 members=2 encoder=learned dropout=0.7

- run: algo=td3 env=Pendulum bonus=icm bonus.weight=1
  bonus: features=4 inverse_weight=0.1

- run: algo=td3 env=Pendulum bonus=rnd
  bonus: train_share=0.3

- run: algo=td3 env=PixelPoint bonus=rnd
  bonus: peak=1

- run: algo=td3 env=Pendulum represent=predictive
  represent: weight=9 batch_size=8 steps=2 width=4 decoders.reward=9 decoders.obs=1

- run: algo=td3 env=Budget represent=predictive
  represent: decoders.cost=1

- run: algo=td3 env=PixelPoint represent=spr
  represent: tau=0.9 intensity=0.5

- run: algo=td3 env=PixelPoint represent=vae
  represent: offset=1 code=4 kl_weight=9

- run: algo=td3 env=PixelPoint represent=similarity
  represent: noise=0.5 shift=2
