# Every algorithm and part appears here at least once; test_resume.py checks that.
# OFF stands for small off-policy networks and schedules, SMALL for small networks alone.
# A case runs 300 steps and is interrupted after 130, so its rounds must be shorter than that.

random: algo=random env=Pendulum
ddpg: algo=ddpg env=Pendulum OFF algo.explore.correlation=0.8 algo.optimiser=rmsprop
td3: algo=td3 env=Pendulum OFF env.num_envs=3 replay.capacity=100 algo.lr_schedule=linear
sac: algo=sac env=Pendulum OFF replay=prioritized algo.n_step=3
sac_v: algo=sac_v env=Pendulum OFF algo.reparameterise=false algo.prior=normal
redq: algo=redq env=Pendulum OFF algo.actor_every=2
push: algo=td3 env=FetchPush OFF algo.hidden=[128,128] algo.batch_size=32 relabel=auto replay=uniform
pick: algo=her env=FetchPickAndPlace OFF env.num_envs=1 relabel=her replay=energy
maze: algo=sac env=PointMaze OFF relabel=none
