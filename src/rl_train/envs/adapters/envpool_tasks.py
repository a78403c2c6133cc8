"""`env=envpool:ID`."""

import ctypes
import sys
import warnings
from typing import Any

from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rl_train.core.errors import InputError, did_you_mean

# Of the pool, and no arguments of the task.
SET_BY_THE_RUN = {"seed", "env_seed", "num_envs", "batch_size"}


class EnvPoolTask(VectorEnv[Any, Any, Any]):
    """EnvPool takes its seed as it is made, so each seeded reset makes the pool anew."""

    def __init__(self, name: str, count: int, threads: int, **kwargs: Any) -> None:
        _load_egl(is_needed=bool(kwargs.get("render_mode") or kwargs.get("from_pixels")))
        import envpool

        if name not in (names := envpool.list_all_envs()):
            raise InputError(f"Unknown env=envpool:{name}.{did_you_mean(name, names, 'envpool:')}")
        if taken := SET_BY_THE_RUN & kwargs.keys():
            raise InputError(f"env.kwargs.{min(taken)}: EnvPool's is set by seed and env.num_envs.")
        self._name = name
        self._pool: Any = None
        self._kwargs = {"num_envs": count, "num_threads": min(count, threads), **kwargs}
        self.num_envs, self.render_mode = count, kwargs.get("render_mode")
        unseen = {key: v for key, v in kwargs.items() if key != "render_mode"}
        spec = envpool.make_spec(name, **unseen)
        self.single_observation_space = spec.gymnasium_observation_space
        self.single_action_space = spec.gymnasium_action_space
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        limit = {"max_episode_steps": spec.config.max_episode_steps}
        self.spec = EnvSpec("envpool/Task", kwargs=limit)
        self.metadata = {
            "autoreset_mode": AutoresetMode.NEXT_STEP,
            "render_modes": ["rgb_array"],
            "render_fps": round(1 / getattr(spec.config, "ctrl_dt", 1 / 30)),
        }

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        import envpool

        if seed is not None or self._pool is None:
            self.close_extras()
            self._pool = envpool.make_gymnasium(self._name, seed=seed or 0, **self._kwargs)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*precision lowered by casting")
            return self._pool.reset()

    def step(self, actions: Any) -> Any:
        return self._pool.step(actions)

    def render(self) -> Any:
        return tuple(self._pool.render())

    def close_extras(self, **_: Any) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool = None


def _load_egl(is_needed: bool) -> None:
    """Before EnvPool is imported. With only the copy in its wheel, drawing ends the process."""
    try:
        ctypes.CDLL("libEGL.so.1", ctypes.RTLD_GLOBAL)
    except OSError as error:
        if is_needed and sys.platform == "linux":
            raise InputError("EnvPool draws with EGL: apt-get install libegl1") from error
