# Every algorithm and part appears here at least once; test_resume.py checks that.
# OFF stands for small off-policy networks and schedules, SMALL for small networks alone, and
# MODEL for a small model. DEMOS is a file of Pendulum episodes.
# A case runs 300 steps and is interrupted after 130, so its rounds must be shorter than that.

random: algo=random env=Pendulum
ddpg: algo=ddpg env=Pendulum OFF algo.explore.correlation=0.8 algo.optimiser=rmsprop
td3: algo=td3 env=Pendulum OFF env.num_envs=3 replay.capacity=100 algo.lr_schedule=linear
sac: algo=sac env=Pendulum OFF replay=prioritized algo.n_step=3
sac_v: algo=sac_v env=Pendulum OFF algo.reparameterise=false algo.prior=normal
redq: algo=redq env=Pendulum OFF algo.policy_delay=2
push: algo=td3 env=FetchPush OFF algo.hidden=[128,128] algo.batch_size=32 relabel=auto replay=uniform bonus=auto
pick: algo=her env=FetchPickAndPlace OFF env.num_envs=1 relabel=her replay=energy
movement: algo=sac env=object_envs:Scripted-v0 OFF objects=auto
maze: algo=sac env=PointMaze OFF relabel=none
td3_trac: algo=td3 env=Pendulum OFF algo.trust_region=1e-5
tqc: algo=tqc env=Pendulum OFF algo.quantiles=5
simba_v2: algo=simba_v2 replay=auto env=Pendulum OFF env.num_envs=2
auto_learner: algo=auto env=InvertedPendulum OFF replay=prioritized
crossq: algo=crossq env=Pendulum OFF
td7: algo=td7 env=Pendulum OFF algo.embedding=8 algo.target_every=7
td7_checkpoints: algo=td7 env=Pendulum OFF algo.embedding=8 algo.checkpoints=true env.max_episode_steps=15
droq: +experiment=droq env=Pendulum OFF algo.policy_delay=2

a2c: algo=a2c env=CartPole SMALL env.num_envs=2 algo.rollout=20 algo.recurrent=true algo.sequence_length=4
trac: algo=trac env=Pendulum SMALL env.num_envs=1 algo.rollout=20 algo.distribution=beta
ppo: >-
  algo=ppo env=CartPole SMALL env.num_envs=2 algo.rollout=50 algo.epochs=2 algo.recurrent=true
  algo.previous_action=true algo.previous_reward=true algo.value_clip=0.2
ppo_adaptive: >-
  algo=ppo env=Quadruped SMALL env.num_envs=2 algo.rollout=50 algo.epochs=2 algo.lr_schedule=adaptive
  algo.smoothness=1 algo.inputs.history=3 +env.schedule.randomisation=[0,1]
cppo: algo=cppo env=Budget SMALL env.num_envs=1 algo.rollout=30 algo.epochs=2 algo.cost_limit=1 algo.balancing=kl algo.kd=0.1
trpo: algo=trpo env=Pendulum SMALL env.num_envs=1 algo.rollout=50 algo.epochs=1
vmpo: algo=vmpo env=Pendulum SMALL env.num_envs=1 algo.rollout=50 algo.epochs=1 algo.recurrent=true
vtrace: algo=vtrace env=CartPole SMALL env.num_envs=2 algo.round_steps=20 replay=prioritized
vtrace_delayed: algo=vtrace env=Pendulum SMALL algo.round_steps=20 algo.critic_warmup=2 algo.policy_delay=2

dqn: algo=dqn env=CartPole OFF algo.dueling=true
sarsa: algo=sarsa env=CartPole OFF
c51: algo=c51 env=CartPole OFF
rainbow: algo=rainbow env=CartPole OFF

hgg: algo=hgg env=Plane OFF env.num_envs=2 env.max_episode_steps=12 goals=hgg goals.episodes=4
graph_hgg: algo=sac env=PlaneWall OFF env.num_envs=1 env.max_episode_steps=12 goals=graph_hgg goals.episodes=4 replay=curriculum
paper_hgg: algo=hgg env=Plane OFF env.num_envs=2 env.max_episode_steps=12 goals.episodes=4 goals.paced=false
mega: algo=td3 env=Plane OFF env.num_envs=2 env.max_episode_steps=12 goals=mega goals.density_samples=50
goalgan: algo=td3 env=Plane OFF env.num_envs=2 env.max_episode_steps=6 goals=goalgan goals.new_goals=2 goals.gan_steps=3

process: algo=hgg env=Plane OFF env.num_envs=2 env.max_episode_steps=12 goals.episodes=4 sampler=process
auto: algo=td3 env=Pendulum OFF env.num_envs=8 sampler=auto
ray: algo=ppo env=CartPole SMALL env.num_envs=2 algo.rollout=50 algo.epochs=1 sampler=ray

pets_value: algo=pets env=InvertedPendulum MODEL algo.learning_starts=40 planner.horizon=4 planner.shortened=0.5 planner.candidates=12 planner.iterations=2
pets: algo=pets env=Pendulum MODEL algo.learning_starts=40 model=ensemble planner=cem planner.horizon=2 planner.candidates=12 planner.iterations=2
mpc: algo=mpc env=PointMaze_UMazeDense-v3 MODEL algo.learning_starts=40 planner=mppi planner.horizon=2 planner.candidates=12 planner.iterations=2
tdmpc2: >-
  algo=tdmpc2 env=Pendulum algo.hidden=[16] algo.state_size=8 algo.batch_size=8 algo.critics=3
  algo.gamma=null
  algo.learning_starts=40 algo.updates_per_step=0.25 algo.plan.candidates=16 replay=prioritized
shooting: algo=sac env=Pendulum OFF MODEL planner=shooting planner.terminal_value=1 planner.horizon=2
mapgo: >-
  +experiment=mapgo OFF MODEL env.num_envs=2 relabel=foresight rollouts=model replay=prioritized
  rollouts.starts_at_once=200 rollouts.starts_per_step=5 rollouts.capacity=1000
muzero: algo=muzero env=CartPole SMALL env.num_envs=4 algo.round_steps=20 algo.learning_starts=40 algo.simulations=3
muzero_continuous: >-
  algo=muzero env=Pendulum SMALL env.num_envs=4 algo.round_steps=20 algo.learning_starts=40
  algo.simulations=3 replay=prioritized

pixel_sac: algo=sac env=PixelPoint OFF env.pixels.stack=3 replay.capacity=100 represent=vae represent.offset=2 represent.batch_size=4
latents: algo=td3 env=PixelPoint OFF algo.encoder.frozen=true algo.encoder.shift=0 algo.encoder.store_latents=true
spr: algo=rainbow env=Catch OFF represent=spr bonus=disagreement
encoder_alone: algo=random env=Pendulum OFF represent=predictive represent.decoders.obs=1
similarity: >-
  algo=ppo env=Catch SMALL env.num_envs=2 algo.rollout=50 algo.epochs=1 algo.recurrent=true
  represent=similarity bonus=icm
rnd: algo=trpo env=PixelPoint SMALL algo.rollout=50 algo.epochs=1 bonus=rnd

bc: algo=bc env=Pendulum SMALL demos=DEMOS algo.lr_schedule=constant
flow_bc: algo=flow_bc env=none SMALL demos=DEMOS algo.lr_schedule=constant
distill: algo=distill env=Pendulum SMALL algo.teacher=teacher.safetensors algo.round_steps=20 algo.inputs.history=2
bco: algo=bco env=Pendulum SMALL demos=DEMOS algo.learning_starts=100 algo.round_steps=100 algo.inverse_updates=5 algo.cloning_updates=5
gail: algo=gail env=Pendulum SMALL demos=DEMOS env.num_envs=2 algo.rollout=50 algo.epochs=1 reward.updates_per_step=0.05
gaifo: algo=gaifo env=Pendulum SMALL demos=DEMOS env.num_envs=2 algo.rollout=50 algo.epochs=1 reward.updates_per_step=0.05
adversarial_sac: algo=sac env=Pendulum OFF demos=DEMOS reward=adversarial
hindsight_cloning: algo=td3 env=Plane OFF algo.hindsight_cloning=0.5 goals=hgg
sac_demos: algo=sac env=Pendulum OFF demos=DEMOS algo.n_step=2 algo.cloning_weight=1 replay=prioritized
td3_bc: algo=td3_bc env=Pendulum SMALL demos=DEMOS replay=prioritized
iql: algo=iql env=Pendulum SMALL demos=DEMOS algo.lr_schedule=constant
iql_online: algo=iql env=Pendulum OFF demos=DEMOS algo.lr_schedule=constant algo.online=true
vdi: algo=vdi env=Pendulum OFF demos=DEMOS algo.freeze_every=3 algo.density.batch_size=16
uvd: algo=uvd env=FetchPush OFF algo.density.batch_size=16

open_td3: >-
  algo=td3 env=Pendulum OFF algo.activation=gelu algo.optimiser=adamw algo.actor.norm=batch
  algo.actor.residual=true algo.critic.norm=batch algo.critic.dropout=0.1
open_sac_v: algo=sac_v env=Pendulum OFF algo.activation=mish algo.critic.norm=layer algo.actor.dropout=0.1
open_ppo: >-
  algo=ppo env=CartPole SMALL env.num_envs=2 algo.rollout=34 algo.epochs=1 algo.activation=silu
  algo.actor.norm=layer algo.critic.norm=batch algo.critic.hidden=[8,8,8] algo.critic.residual=true
open_rainbow: algo=rainbow env=CartPole OFF algo.activation=elu algo.critic.norm=layer algo.critic.dropout=0.1
open_muzero: >-
  algo=muzero env=CartPole SMALL env.num_envs=4 algo.round_steps=20 algo.learning_starts=40
  algo.simulations=3 algo.critic.norm=layer algo.critic.residual=true
open_shooting: >-
  algo=td3 env=Pendulum OFF MODEL planner=shooting planner.terminal_value=1 planner.horizon=2
  algo.critic.norm=layer algo.actor.module=own_networks.Noisy
open_bc: algo=bc env=Pendulum SMALL demos=DEMOS algo.lr_schedule=constant algo.actor.norm=batch
own_sac: >-
  algo=sac env=Pendulum OFF algo.actor.module=own_networks.Noisy +algo.actor.kwargs.width=4
  algo.critic.module=own_networks.Noisy
own_a2c: >-
  algo=a2c env=CartPole SMALL env.num_envs=2 algo.rollout=20 algo.actor.module=own_networks.Noisy
  algo.critic.module=own_networks.Noisy algo.encoder.module=own_networks.Noisy
own_dqn: algo=dqn env=Catch OFF algo.encoder.module=own_networks.Noisy algo.critic.module=own_networks.Noisy
