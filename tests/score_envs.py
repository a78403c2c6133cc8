"""Tasks whose scores follow a script, whatever the policy does."""

import logging
import os

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Scripted(gym.Env):
    """One-step episodes. Each gives `Scripted.outcome`: a reward, and its `info`."""

    observation_space = action_space = spaces.Box(-1, 1, (1,))
    outcome = (0.0, {})

    def __init__(self, pay=1.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward, info = Scripted.outcome
        return np.zeros(1, np.float32), self.pay * reward, True, False, dict(info)


class Licensed(Scripted):
    """Needs the token of $LAB_TOKEN, and is careless with it."""

    def __init__(self, token, fails=False):
        assert token == os.environ["LAB_TOKEN"]
        super().__init__()
        self.token, self.fails = token, fails

    def step(self, action):
        logging.getLogger("rl_train.licence").warning("%s expires soon", self.token)
        if self.fails:
            raise ConnectionError(f"refused {self.token}")
        return super().step(action)


gym.register("Outcome-v0", Scripted)
gym.register("Metered-v0", Licensed)
