"""Batched tasks that speak in torch tensors, as Isaac Lab's, ManiSkill's and mjlab's do."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper


class InArrays(VectorWrapper):
    """Gives copies in NumPy. The task takes tensors if its first observation was one."""

    def __init__(self, env: Any) -> None:
        super().__init__(VectorEnv())
        self.env = env  # Isaac Lab's are batched, and yet no `VectorEnv`
        self._device: Any = None

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        batch, infos = self.env.reset(seed=seed, options=self._tensors(options))
        self._device = _device_of(batch)
        return self._arrays(batch), self._arrays(infos)

    def step(self, actions: Any) -> Any:
        return tuple(map(self._arrays, self.env.step(self._tensors(actions))))

    def render(self) -> Any:
        frames = self._arrays(self.env.render())
        if isinstance(frames, np.ndarray):  # of all, or one picture of the whole scene
            return tuple(frames) if frames.ndim == 4 else (frames,)
        return frames

    def _tensors(self, value: Any) -> Any:
        if self._device is not None and isinstance(value, Mapping):
            return {key: self._tensors(item) for key, item in value.items()}
        if self._device is not None and isinstance(value, np.ndarray):
            return sys.modules["torch"].tensor(value, device=self._device)
        return value

    def _arrays(self, value: Any) -> Any:
        if self._device is not None and isinstance(value, Mapping):
            return {key: self._arrays(item) for key, item in value.items()}
        if self._device is not None and hasattr(value, "detach"):
            return value.detach().to("cpu", copy=True).numpy()
        return value


def _device_of(batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return _device_of(next(iter(batch.values()), None))
    return batch.device if hasattr(batch, "detach") else None
