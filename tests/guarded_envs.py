"""A task, a wrapper, a network and a callback that each need a key, and note the one they get."""

import gymnasium as gym
from robot_envs import Clock, Scale
from torch import nn

from rl_train.extend import Callback, TD3Config, register_policy

GIVEN = []


class Licensed(Clock):
    def __init__(self, key=None, expires=None, **others):
        super().__init__()
        GIVEN.append(("task", key))
        self.key, self.expires, self.others, self.steps = key, expires, others, 0

    def step(self, action):
        self.steps += 1
        if self.steps == self.expires:
            raise PermissionError(f"the server refused {self.key!r}")
        return super().step(action)


class Signed(gym.Wrapper):
    def __init__(self, env, key):
        super().__init__(env)
        GIVEN.append(("wrapper", key))


@register_policy
class Downloaded(nn.Linear):
    def __init__(self, inputs, outputs, key):
        super().__init__(inputs, outputs)
        GIVEN.append(("network", key))


class Notify(Callback):
    def __init__(self, key):
        GIVEN.append(("callback", key))


class Hosted(TD3Config):
    key: str = ""


class Factor:
    def __init__(self, value):
        self.value = value


def scaled(inner, factor):
    return Scale(inner, factor.value)


gym.register("Subscribed-v0", Licensed)
gym.register("valet-parking-v1", "rl_train.tasks.ford:Ford", max_episode_steps=400)
for name in ("ALE/Mine-v5", "MineNoFrameskip-v4", "MiniGrid-Mine-v0", "FetchMine-v0"):
    gym.register(name, Clock)
gym.register("MyGame-v0", "ale_py.env:AtariEnv", kwargs={"game": "pong"})
