"""Prints one peer's training rate on one workload. Runs in the peers' environment."""

import importlib
import json
import resource
import sys
import time


def main(library: str, work: str, threads: int, warm_up: int, steps: int) -> None:
    import gymnasium as gym
    import gymnasium_robotics
    import torch
    from stable_baselines3 import HerReplayBuffer
    from stable_baselines3.common.noise import NormalActionNoise

    gym.register_envs(gymnasium_robotics)
    torch.set_num_threads(threads)
    is_contrib = library == "stable_baselines3" and work in ("tqc", "crossq")
    peer = importlib.import_module("sb3_contrib" if is_contrib else library)
    if work == "td3_her":
        model = peer.TD3(
            "MultiInputPolicy",
            gym.make("FetchPush-v4"),
            replay_buffer_class=HerReplayBuffer,
            policy_kwargs={"net_arch": [256] * 3},
            action_noise=NormalActionNoise(0.0, [0.1] * 4),
            batch_size=256,
            learning_starts=100,
        )
    elif work == "sac":
        model = peer.SAC("MlpPolicy", gym.make("HalfCheetah-v5"), learning_starts=100)
    elif work in ("tqc", "crossq"):
        learner, nets = peer.TQC if work == "tqc" else peer.CrossQ, {"net_arch": [256, 256]}
        env = gym.make("HalfCheetah-v5")
        model = learner("MlpPolicy", env, learning_starts=100, policy_kwargs=nets)
    else:
        model = peer.PPO("MlpPolicy", gym.make("HalfCheetah-v5"))
    model.learn(warm_up)  # past the random steps, and JAX's compilation
    began = time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    rate = steps / (time.perf_counter() - began)
    print(json.dumps([rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))
