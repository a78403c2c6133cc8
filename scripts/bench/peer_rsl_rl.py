"""Prints rsl_rl's rate and final return on an EnvPool task. Runs in the peers' environment."""

import json
import sys
import time

import envpool
import numpy as np
import torch
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

NETWORK = {"class_name": "MLPModel", "hidden_dims": [256, 128], "obs_normalization": True}
SETTINGS = {
    "num_steps_per_env": 24,
    "obs_groups": {"actor": ["state"], "critic": ["state"]},
    "algorithm": {"class_name": "PPO", "entropy_coef": 0.005},
    "actor": {**NETWORK, "distribution_cfg": {"class_name": "GaussianDistribution"}},
    "critic": NETWORK,
    "check_for_nan": False,
}
EPISODES, SCORING_SEED = 20, 1_000_000


class Pool:
    """rsl_rl's interface, in which an episode that ends is reset within the step."""

    device, cfg = "cpu", {}

    def __init__(self, task: str, count: int, threads: int, seed: int) -> None:
        self.pool = envpool.make_gymnasium(task, num_envs=count, num_threads=threads, seed=seed)
        self.num_envs, (self.num_actions,) = count, self.pool.action_space.shape
        self.max_episode_length = self.pool.spec.config.max_episode_steps
        self.obs = self.pool.reset()[0]

    def get_observations(self) -> TensorDict:
        return TensorDict({"state": torch.tensor(self.obs, dtype=torch.float32)}, self.num_envs)

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict]:
        self.obs, reward, terminated, truncated, _ = self.pool.step(actions.clamp(-1, 1).numpy())
        if (done := terminated | truncated).any():
            self.obs[done] = self.pool.reset(np.flatnonzero(done).astype(np.int32))[0]
        reward, done, time_outs = map(torch.tensor, (reward, done, truncated))
        return self.get_observations(), reward.float(), done, {"time_outs": time_outs}


def main(task: str, count: int, iterations: int, threads: int, seed: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    runner = OnPolicyRunner(Pool(task, count, threads, seed), SETTINGS)
    runner.learn(1)
    began = time.perf_counter()
    runner.learn(iterations - 1)
    rate = (iterations - 1) * count * SETTINGS["num_steps_per_env"] / (time.perf_counter() - began)

    policy, env = runner.get_inference_policy(), Pool(task, EPISODES, threads, SCORING_SEED)
    returns, playing = torch.zeros(EPISODES), torch.ones(EPISODES, dtype=torch.bool)
    with torch.inference_mode():
        while playing.any():
            _, reward, done, _ = env.step(policy(env.get_observations()))
            returns, playing = returns + reward * playing, playing & ~done
    print(json.dumps([rate, returns.mean().item()]))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
