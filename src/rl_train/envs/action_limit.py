"""`env.action_limit`: bounds for a task that states none, which a tanh policy needs."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from rl_train.core.errors import InputError


def with_action_limit(env: Any, limit: float | None) -> Any:
    if limit is None:
        return env
    return (_LimitedBatch if isinstance(env, VectorEnv) else _Limited)(env, limit)


class _Limited(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], limit: float) -> None:
        super().__init__(env)
        self.action_space = _within(env.action_space, limit)


class _LimitedBatch(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], limit: float) -> None:
        super().__init__(env)
        self.single_action_space = _within(env.single_action_space, limit)
        self.action_space = batch_space(self.single_action_space, env.num_envs)


def _within(space: spaces.Space[Any], limit: float) -> spaces.Box:
    if isinstance(space, spaces.Box) and space.low.dtype.kind == "f":
        low, high = np.maximum(space.low, -limit), np.minimum(space.high, limit)
        if (low < high).all():
            return spaces.Box(low, high, dtype=low.dtype.type)
    raise InputError(f"env.action_limit={limit} needs a Box of floats that it overlaps: {space}.")
