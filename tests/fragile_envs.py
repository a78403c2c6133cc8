"""A simulator that fails on cue. Its id is fragile_envs:Fragile-v0."""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

CUE = Path("cue.json")
WIND = 0.1  # a script may change it, and it blows only late in an episode


def cue(deed, *, age=None, seed=None, evaluating=False, signalled=False):
    """For environments made from now on: at a step of their lives, or in some episodes."""
    CUE.write_text(json.dumps(locals()))


class Fragile(gym.Env):
    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, size=1, evaluating=False):
        assert size > 0
        self.age, self.evaluating = 0, evaluating
        self.cue = json.loads(CUE.read_text()) if CUE.exists() else {}
        if self.cue.get("age") == "make":
            self.fail()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episode_seed, self.time, self.place = seed, 0, self.np_random.uniform(-1, 1, 1)
        return np.float32(self.place), {}

    def step(self, action):
        self.age, self.time = self.age + 1, self.time + 1
        self.place = np.clip(self.place + 0.2 * action + WIND * (self.time > 6), -1, 1)
        if self.cue and self.cue["evaluating"] == self.evaluating and self.is_cued():
            self.fail()
        reward = -abs(float(self.place[0]))
        return np.float32(self.place), reward, False, False, {}

    def is_cued(self):
        is_bad = self.episode_seed == self.cue["seed"] and self.time == 7
        return is_bad or self.age == self.cue["age"]

    def close(self):
        if self.cue.get("age") == "close" and self.age > 100:
            self.fail()

    def fail(self):
        Path("failed_in").write_text(str(getattr(self, "episode_seed", None)))
        if self.cue["signalled"]:
            os.kill(os.getppid() if self.cue["signalled"] == "parent" else os.getpid(), 15)
        match self.cue["deed"]:
            case "raise":
                raise OSError("the solver diverged")
            case "nan":
                self.place = self.place * np.nan
            case "segfault":
                os.kill(os.getpid(), signal.SIGSEGV)
            case "sleep":
                time.sleep(3600)
            case "crawl":
                self.cue["age"], self.cue["signalled"] = self.age + 1, False
                time.sleep(0.05)
            case "deadlock" | "deadlock with the GIL" as deed:
                library = ctypes.PyDLL if "GIL" in deed else ctypes.CDLL
                mutex, lock = ctypes.create_string_buffer(256), library(None).pthread_mutex_lock
                lock(mutex), lock(mutex)


gym.register("Fragile-v0", Fragile, max_episode_steps=9)
