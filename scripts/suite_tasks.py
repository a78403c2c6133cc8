"""The checks' standard tasks, under ids that no file of conf/ knows: `suite_tasks:SuiteAnt-v0`."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rl_train.envs.adapters.envpool_tasks import EnvPoolTask

# As the authors of SimbaV2 and TD-MPC2 run them.
ACTION_REPEAT, CONTROL_DECISIONS, META_WORLD_DECISIONS = 2, 500, 100


class Control(gym.Env):
    """A task of DeepMind Control, with a flat observation."""

    def __init__(self, domain: str, task: str) -> None:
        from dm_control import suite

        self.env = suite.load(domain, task, environment_kwargs={"flat_observation": True})
        actions, shape = self.env.action_spec(), self.env.observation_spec()["observations"].shape
        self.action_space = spaces.Box(np.float32(actions.minimum), np.float32(actions.maximum))
        self.observation_space = spaces.Box(-np.inf, np.inf, shape, np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.env.task.random.seed(self.np_random.integers(2**32))
        return self.env.reset().observation["observations"], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        steps = [self.env.step(action) for _ in range(ACTION_REPEAT)]
        reward = float(sum(step.reward for step in steps))
        return steps[-1].observation["observations"], reward, False, False, {}


class MetaWorld(gym.Env):
    """One of EnvPool's, with its goal observed."""

    def __init__(self, task: str) -> None:
        self.pool = EnvPoolTask(f"MetaWorld/{task}-v3", 1, 1, partially_observable=False)
        self.action_space = self.pool.single_action_space
        self.observation_space = self.pool.single_observation_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        return self.pool.reset(seed=int(self.np_random.integers(2**31)))[0][0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        steps = [self.pool.step(action[None]) for _ in range(ACTION_REPEAT)]
        reward, (obs, *_, info) = float(sum(step[1][0] for step in steps)), steps[-1]
        return obs[0], reward, False, False, {"is_success": bool(info["success"][0])}

    def close(self) -> None:
        self.pool.close()


def stock(env_id: str, **kwargs: Any) -> Any:
    return gym.make(env_id, disable_env_checker=True, **kwargs).unwrapped


for name, env_id, limit in (
    ("HalfCheetah", "HalfCheetah-v5", 1000),
    ("Hopper", "Hopper-v5", 1000),
    ("Walker2d", "Walker2d-v5", 1000),
    ("Ant", "Ant-v5", 1000),
    ("FetchPush", "gymnasium_robotics:FetchPush-v4", 50),
    ("PandaPush", "panda_gym:PandaPush-v3", 50),
):
    gym.register(f"Suite{name}-v0", stock, max_episode_steps=limit, kwargs={"env_id": env_id})

for name, domain, task in (
    ("CheetahRun", "cheetah", "run"),
    ("WalkerRun", "walker", "run"),
    ("QuadrupedWalk", "quadruped", "walk"),
    ("FingerTurnHard", "finger", "turn_hard"),
):
    kwargs = {"domain": domain, "task": task}
    gym.register(f"Suite{name}-v0", Control, max_episode_steps=CONTROL_DECISIONS, kwargs=kwargs)

for task in "DrawerOpen", "Sweep", "PegInsertSide":
    limit = META_WORLD_DECISIONS
    gym.register(f"Suite{task}-v0", MetaWorld, max_episode_steps=limit, kwargs={"task": task})
