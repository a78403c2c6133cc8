"""A locomotion task with a cost."""

from typing import Any

from gymnasium.envs.mujoco.half_cheetah_v5 import HalfCheetahEnv
from gymnasium.utils import EzPickle

from rl_train.core.protocols import Array


class HalfCheetahSpeedLimit(HalfCheetahEnv):
    """Each step above `speed_limit`, in metres a second, costs 1."""

    def __init__(self, speed_limit: float = 2.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        EzPickle.__init__(self, speed_limit, **kwargs)
        self.speed_limit = speed_limit

    def step(self, action: Array) -> Any:
        observation, reward, terminated, truncated, info = super().step(action)
        cost = float(info["x_velocity"] > self.speed_limit)
        return observation, reward, terminated, truncated, {**info, "cost": cost}
