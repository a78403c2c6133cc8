"""A natively batched Gymnasium `VectorEnv`, and one of its episodes as a plain environment."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from rl_train.core.errors import InputError, RunError
from rl_train.core.spec import MASK_KEY

# A seed and the index of a sub-environment may be added, and then handed to a C int.
MAX_SEED = 2**30
FINAL_KEYS = ("final_obs", "final_observation")  # the second is from before Gymnasium 1.0
GOAL_METHODS = ("compute_reward", "compute_terminated", "goal_distance")


def autoreset_mode(vector: VectorEnv[Any, Any, Any]) -> AutoresetMode:
    try:
        return AutoresetMode(vector.metadata["autoreset_mode"])
    except (KeyError, ValueError):
        raise InputError(
            'env.vector=true needs metadata["autoreset_mode"], a gymnasium.vector.AutoresetMode, '
            "to tell an episode's last observation from the next one's first."
        ) from None


def batched(space: gym.Space[Any], members: list[Any]) -> Any:
    empty: Any = create_empty_array(space, len(members))
    return concatenate(space, members, empty)


def info_of(infos: Mapping[str, Any], index: int) -> dict[str, Any]:
    """One sub-environment's. `_key` says which of them have `key`."""
    return {
        key: info_of(value, index) if isinstance(value, Mapping) else _entry(value, index)
        for key, value in infos.items()
        if not key.startswith("_") and (f"_{key}" not in infos or infos[f"_{key}"][index])
    }


def _entry(value: Any, index: int) -> Any:
    """A figure for the whole batch may be a number, or an array of one."""
    has_rows = isinstance(value, list | tuple) or np.ndim(value)
    return value[index if len(value) > 1 else 0] if has_rows and len(value) else value


def final_observations(infos: Mapping[str, Any]) -> Any:
    """Of the episodes that were reset in the step that ended them: a batch, or an array of each."""
    for key in FINAL_KEYS:
        if (final := infos.get(key)) is not None:
            return final
    raise RunError(
        "The batched environment resets in the step that ends an episode (SAME_STEP), so that "
        'step needs info["final_obs"], with the last observations'
    )


def final_infos(infos: Mapping[str, Any]) -> Mapping[str, Any]:
    # A mask outside `final_info` is already the next episode's.
    rest = {key: value for key, value in infos.items() if key not in (*FINAL_KEYS, MASK_KEY)}
    return infos.get("final_info", rest)


def is_listed(final: Any) -> bool:
    return isinstance(final, np.ndarray) and final.dtype == object


def final_step(
    vector: VectorEnv[Any, Any, Any], infos: Mapping[str, Any], index: int
) -> tuple[Any, dict[str, Any]]:
    """The last observation and info of one of those episodes."""
    final = final_observations(infos)
    observation = final if is_listed(final) else list(iterate(vector.observation_space, final))
    return observation[index], info_of(final_infos(infos), index)


class OneOfVector(gym.Env[Any, Any]):
    """A vector of one, which serves probes and evaluation."""

    def __init__(self, vector: VectorEnv[Any, Any, Any]) -> None:
        self.vector, self.mode = vector, autoreset_mode(vector)
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space
        self.metadata, self.render_mode = vector.metadata, vector.render_mode
        if (spec := vector.unwrapped.spec) is not None:
            limit = spec.kwargs.get("max_episode_steps")
            self.spec = dataclasses.replace(spec, max_episode_steps=limit)
        for name in GOAL_METHODS:
            if hasattr(vector.unwrapped, name):
                setattr(self, name, getattr(vector.unwrapped, name))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        batch, infos = self.vector.reset(seed=seed and seed % MAX_SEED, options=options)
        return self._only(batch), info_of(infos, 0)

    def step(self, action: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions = batched(self.action_space, [action])
        batch, rewards, terminated, truncated, infos = self.vector.step(actions)
        if self.mode == AutoresetMode.SAME_STEP and (terminated[0] or truncated[0]):
            observation, info = final_step(self.vector, infos, 0)
        else:
            observation, info = self._only(batch), info_of(infos, 0)
        return observation, rewards[0], terminated[0], truncated[0], info

    def render(self) -> Any:
        frames = self.vector.render()
        return frames and frames[0]

    def close(self) -> None:
        self.vector.close()

    def _only(self, batch: Any) -> Any:
        return next(iterate(self.vector.observation_space, batch))
