"""Observing a task through what it draws."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError, describe
from rl_train.core.spec import GOAL_KEYS, MASK_KEY
from rl_train.envs.layers import AnyEnv
from rl_train.envs.opengl import REMEDY


class Rendered(gym.Wrapper[Any, Any, Any, Any]):
    """The picture replaces the observation. Goals stay beside it, and a mask goes to `info`."""

    def __init__(self, env: AnyEnv, env_id: str) -> None:
        super().__init__(env)
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise InputError(f"env.pixels.render needs an rgb_array mode, and {env_id} has none.")
        env.reset(seed=0)
        try:
            picture = spaces.Box(0, 255, np.asarray(env.render()).shape, np.uint8)
        except Exception as error:
            raise InputError(f"{env_id} could not draw: {describe(error)}. {REMEDY}") from error
        own = getattr(env.observation_space, "spaces", {})
        self.goals = GOAL_KEYS if all(key in own for key in GOAL_KEYS) else ()
        self.has_mask = isinstance(own, dict) and MASK_KEY in own
        beside = {key: own[key] for key in self.goals}
        self.observation_space = spaces.Dict(observation=picture, **beside) if beside else picture

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return self._drawn(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> Any:
        observation, *rest, info = self.env.step(action)
        seen, info = self._drawn(observation, info)
        return seen, *rest, info

    def _drawn(self, observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        picture, beside = self.env.render(), {key: observation[key] for key in self.goals}
        info = {MASK_KEY: observation[MASK_KEY], **info} if self.has_mask else info
        return {"observation": picture, **beside} if beside else picture, info
