"""One environment, stepped in flat arrays."""

import math
from typing import Any, NamedTuple

import numpy as np

from rl_train.core.errors import RunError
from rl_train.core.protocols import Array, Episode, Start
from rl_train.core.spec import Spec
from rl_train.envs.make import AnyEnv


class Outcome(NamedTuple):
    obs: Array
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class FlatEnv:
    """Resets only when told to, always with a seed, and totals the episode."""

    def __init__(self, env: AnyEnv, spec: Spec) -> None:
        self.env, self.spec = env, spec
        self.episode = Episode(0.0, 0, None, None)

    def reset(self, start: Start) -> Array:
        observation, _ = self.env.reset(seed=start.seed)
        self.episode = Episode(0.0, 0, None, None)
        if start.goal is not None:
            observation = self._aim(observation, start.goal)
        return self._see(observation, None)

    def step(self, action: Array) -> Outcome:
        observation, raw, terminated, truncated, info = self.env.step(
            self.spec.action.native(action)
        )
        reward = raw if type(raw) is float else float(np.asarray(raw).item())
        if not math.isfinite(reward):
            raise RunError(f"The environment's reward was {reward}")
        total, length, _, cost = self.episode
        if "cost" in info:
            cost = (cost or 0.0) + float(info["cost"])
        self.episode = Episode(total + reward, length + 1, success_in(info), cost)
        obs = self._see(observation, self.obs)
        return Outcome(obs, reward, bool(terminated), bool(truncated), info)

    def _aim(self, observation: Any, flat_goal: Array) -> Any:
        goal = self.spec.obs.native_goals(flat_goal[None])[0]
        if self.env.has_wrapper_attr("set_goal"):
            observation = self.env.get_wrapper_attr("set_goal")(goal) or observation
        else:
            self.env.unwrapped.goal = goal  # type: ignore[attr-defined]
        return {**observation, "desired_goal": goal}

    def _see(self, observation: Any, previous: Array | None) -> Array:
        self.observation = observation  # as the task gave it, and valid until the next step
        self.obs: Array = self.spec.obs.flatten(observation, previous)
        obs = self.obs
        if not np.isfinite(obs).all():
            entry = int(np.isfinite(obs).argmin())
            raise RunError(f"The environment's observation was {obs[entry]} in entry {entry}")
        return obs


def success_in(info: dict[str, Any]) -> bool | None:
    flag = info.get("is_success", info.get("success"))
    return None if flag is None else bool(flag)
