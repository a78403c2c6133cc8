"""`env.single_instance`: one environment, with which all of its users take turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from rl_train.core.errors import InputError, RunError
from rl_train.envs.layers import AnyEnv


@dataclass
class _Instance:
    env: AnyEnv | None = None
    arguments: object = None  # that it was made from
    turns: int = 0  # handles that are open
    keepers: int = 0
    last_to_reset: object = None

    def close(self) -> None:
        env, self.env, self.last_to_reset = self.env, None, None
        if env is not None:
            env.close()

    def close_if_unused(self) -> None:
        if not (self.turns or self.keepers):
            self.close()


_instance = _Instance()


class Turn(gym.Wrapper[Any, Any, Any, Any]):
    """One user's handle. A reset takes the turn, and the last `close` closes the environment."""

    def __init__(self, make: Callable[[], AnyEnv], arguments: object) -> None:
        if arguments != _instance.arguments:
            if _instance.turns:
                raise InputError("env.single_instance=true, and another such task is still open.")
            _instance.close()
        if _instance.env is None:
            _instance.env, _instance.arguments = make(), arguments
        super().__init__(_instance.env)
        _instance.turns += 1
        self._is_open = True

    @property
    def has_turn(self) -> bool:
        return _instance.last_to_reset is self

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        _instance.last_to_reset = self
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        if not self.has_turn:
            raise RunError("Another part reset the single environment in mid-episode")
        return self.env.step(action)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            _instance.turns -= 1
            _instance.close_if_unused()


@contextmanager
def kept_open() -> Iterator[None]:
    """So that choosing presets and training share one connection to the device."""
    _instance.keepers += 1
    try:
        yield
    finally:
        _instance.keepers -= 1
        _instance.close_if_unused()
