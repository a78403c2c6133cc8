"""`env=mjlab:ID`."""

import dataclasses
import io
import os
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rl_train.core.errors import InputError, did_you_mean


class MjlabTask(VectorEnv[Any, Any, Any]):
    """It does the resets itself, since mjlab's own would lose the last observations.

    `changes` replace values of the task's config, and nest as that does.
    """

    def __init__(
        self,
        name: str,
        count: int,
        threads: int,
        device: str | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **changes: Any,
    ) -> None:
        os.environ.setdefault("MJLAB_WARP_QUIET", "1")
        import torch
        from mjlab.envs import ManagerBasedRlEnv
        from mjlab.tasks import registry

        if name not in (names := registry.list_tasks()):
            raise InputError(f"Unknown env=mjlab:{name}.{did_you_mean(name, names, 'mjlab:')}")
        _change(config := registry.load_env_cfg(name), changes, "env.kwargs")
        config.scene.num_envs, config.auto_reset = count, False
        if max_episode_steps:  # it rounds up
            step_seconds = config.sim.mujoco.timestep * config.decimation
            config.episode_length_s = (max_episode_steps - 0.5) * step_seconds
        device = device or ("cuda:0" if torch.cuda.is_available() else "cpu")
        with redirect_stdout(io.StringIO()):  # its tables would spoil --json
            self.task = task = ManagerBasedRlEnv(config, device, render_mode)

        self.num_envs, self.render_mode = count, render_mode
        self.single_observation_space = _space(task.single_observation_space)
        self.single_action_space = _space(task.single_action_space)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.spec = EnvSpec("mjlab/Task", kwargs={"max_episode_steps": task.max_episode_length})
        self.metadata = {**task.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}

    def state_dict(self) -> dict[str, Any]:
        """Its curricula follow this count."""
        return {"steps": self.task.common_step_counter}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.task.common_step_counter = state["steps"]

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        with redirect_stdout(io.StringIO()):
            return self.task.reset(seed=seed)[0], {}

    def step(self, actions: Any) -> Any:
        batch, reward, terminated, truncated, extras = self.task.step(actions)
        reward, terminated, truncated = _cloned(reward), _cloned(terminated), _cloned(truncated)
        infos = {"log": dict(extras["log"])}
        if (ended := terminated | truncated).any():
            infos["final_obs"] = _cloned(batch)
            batch, extras = self.task.reset(env_ids=ended.nonzero()[:, 0])
            infos["log"] |= extras["log"]
        if self.task.cfg.is_finite_horizon:
            terminated, truncated = ended, ended & False
        return batch, reward, terminated, truncated, infos

    def render(self) -> Any:
        return self.task.render()

    def close_extras(self, **_: Any) -> None:
        self.task.close()


def _space(own: Any) -> spaces.Space[Any]:
    if hasattr(own, "spaces"):
        return spaces.Dict({key: _space(part) for key, part in own.spaces.items()})
    return spaces.Box(-np.inf, np.inf, tuple(map(int, own.shape)))


def _cloned(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _cloned(item) for key, item in value.items()}
    return value.clone()


def _change(config: Any, changes: Mapping[str, Any], path: str) -> None:
    fields = config if isinstance(config, dict) else vars(config)
    for key, value in changes.items():
        if key not in fields:
            raise InputError(f"{path}.{key} is not in mjlab's config.{did_you_mean(key, fields)}")
        is_section = isinstance(fields[key], dict) or dataclasses.is_dataclass(fields[key])
        if is_section and isinstance(value, Mapping):
            _change(fields[key], value, f"{path}.{key}")
        else:
            fields[key] = tuple(value) if isinstance(value, list) else value
