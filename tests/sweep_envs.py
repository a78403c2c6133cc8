"""Environments for the tests of sweeps, video and export."""

import os
import signal
import time
from copy import deepcopy
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Paid(gym.Env):
    """Pays `pay` a step, whatever is done. From its 60th step, it meets its `fate`."""

    observation_space = spaces.Box(-1, 1, (2,))
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, pay=1.0, fate="none"):
        self.pay, self.fate, self.steps = pay, fate, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action):
        self.steps += 1
        if self.steps >= 60 and self.fate == "raise":
            raise OSError("the [red]arm[/red] fell off")
        if self.steps >= 60 and self.fate == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.steps >= 60 and self.fate == "dawdle" and not Path("hurry").exists():
            Path(f"pid.{os.getpid()}").touch()
            time.sleep(0.05)
        return self._observe(), self.pay, False, False, {}

    def _observe(self):
        return self.np_random.uniform(-1, 1, 2).astype(np.float32)


class Coin(gym.Env):
    """Succeeds from even seeds, in grey frames that brighten each step. Uses global randomness."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}
    observation_space = spaces.Box(-9, 9, (1,))
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        self.even, self.steps = seed % 2 == 0, 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.random.rand(1).astype(np.float32), 1.0, False, False, {"success": self.even}

    def render(self):
        return np.full((33, 51, 3), 40 * self.steps + 20, np.uint8)


SPACES = {
    "nested": spaces.Dict(
        reward=spaces.Discrete(3, start=-1),
        body=spaces.Tuple([spaces.Box(-5, 5, (2, 2), np.float64), spaces.MultiBinary(2)]),
        dials=spaces.MultiDiscrete([2, 3], start=[4, -2]),
        count=spaces.Box(0, 9, (1,), np.int32),
    ),
    "offset": spaces.Discrete(4, start=7),
    "plain": spaces.Box(-2, 6, (3,)),
    "lopsided": spaces.Box(np.float32([[0, -3], [10, -1]]), np.float32([[1, 5], [30, 0]])),
    "several": spaces.MultiDiscrete([3, 4], start=[-1, 5]),
    "switches": spaces.MultiBinary(3),
}


class Shaped(gym.Env):
    def __init__(self, sees, does):
        self.observation_space, self.action_space = deepcopy((SPACES[sees], SPACES[does]))

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(np.sum(action)), False, False, {}


gym.register("Paid-v0", Paid, max_episode_steps=10)
gym.register("Coin-v0", Coin, max_episode_steps=4)
gym.register("Shaped-v0", Shaped, max_episode_steps=10)
