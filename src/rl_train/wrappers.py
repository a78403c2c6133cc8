"""Gymnasium wrappers for `env.wrappers`."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from rl_train.envs.imperfect import ActionDelay, ObservationNoise

__all__ = ["ActionDelay", "ActionRepeat", "ObservationNoise"]


class ActionRepeat(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Repeats each action `times` times, and reports the last of those steps alone.

    It is for goal tasks. Gymnasium's `RepeatAction` sums rewards, which HER cannot relabel.
    """

    def __init__(self, env: gym.Env[Any, Any], times: int) -> None:
        if not isinstance(times, int) or times < 1:
            raise ValueError(f"times must be a whole number of at least 1, and is {times!r}")
        gym.utils.RecordConstructorArgs.__init__(self, times=times)
        super().__init__(env)
        self.times = times

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec = super().spec
        if spec is None or spec.max_episode_steps is None:
            return spec
        limit = math.ceil(spec.max_episode_steps / self.times)
        return dataclasses.replace(spec, max_episode_steps=limit)

    def step(self, action: Any) -> Any:
        for _ in range(self.times):
            _, _, terminated, truncated, _ = result = self.env.step(action)
            if terminated or truncated:
                break
        return result
