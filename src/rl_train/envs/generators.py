"""Giving an environment its own state of Python's, NumPy's and torch's global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

# So that an environment that seeds them itself, with the episode's seed, is seen to have done so.
SEED_OFFSET = 2**31


class OwnGenerators:
    """Inside `with`, the global generators go on from `seed`. Outside, they are as they were.

    Copying their states is slow, so it starts only when a draw of ours shows that they were used.
    """

    def __init__(self, seed: int = 0) -> None:
        self._bit_generator = np.random.MT19937(0)
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed = (seed + SEED_OFFSET) % 2**32
        self._states: tuple[Any, Any] | None = None  # None while nothing has been drawn
        self._first_draws: tuple[float, float] | None = None
        self._torch_state: Any = None

    def __enter__(self) -> None:
        self._outer = random.getstate(), get_bit_generator()
        set_bit_generator(self._bit_generator)
        if self._states is None:
            self._rewind()
        else:
            random.setstate(self._states[0])
            np.random.set_state(self._states[1])
        # Importing torch takes seconds, and a task that draws from it has done so.
        self._torch = getattr(sys.modules.get("torch"), "default_generator", None)
        if self._torch is not None:
            self._outer_torch = self._torch.get_state()
            if self._torch_state is None:
                self._torch.manual_seed(self._seed)
            else:
                self._torch.set_state(self._torch_state)

    def __exit__(self, *_: object) -> None:
        if self._first_draws is None:
            # Copied before our draw, which must not shift a stream that `reset` has seeded.
            states, draws = _states(), _draws()
            self._rewind()
            self._first_draws = _draws()
            self._states = None if draws == self._first_draws else states
        elif self._states is not None or _draws() != self._first_draws:
            self._states = _states()
        random.setstate(self._outer[0])
        set_bit_generator(self._outer[1])
        if self._torch is not None:
            self._torch_state = self._torch.get_state()
            self._torch.set_state(self._outer_torch)

    def _rewind(self) -> None:
        random.seed(self._seed)
        np.random.seed(self._seed)


def _states() -> tuple[Any, Any]:
    name, key, *rest = np.random.get_state()
    return random.getstate(), (name, np.asarray(key).tolist(), *rest)  # a list loads faster


def _draws() -> tuple[float, float]:
    return random.random(), np.random.random()


@contextmanager
def cached_normal_kept() -> Iterator[None]:
    """NumPy draws normals in pairs, and swapping its generator drops the one held in reserve."""
    before: Any = np.random.get_state(legacy=False)
    try:
        yield
    finally:
        after: Any = np.random.get_state(legacy=False)
        if before["has_gauss"] and all(
            np.array_equal(value, after["state"].get(key)) for key, value in before["state"].items()
        ):
            np.random.set_state(before)
