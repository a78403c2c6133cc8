"""Selectors choose the rows that a feed draws."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from rl_train.core.protocols import Array, Columns
from rl_train.core.state import Stateful
from rl_train.data.store import Arrival, Store


class Selector(Stateful):
    """Draws uniformly. Subclasses weigh the rows."""

    saved: ClassVar[Sequence[str]] = ("rng",)
    # Drawing many batches in one gather is much faster, but they cannot see each other's feedback.
    most_batches_at_once = 64
    listens_to: tuple[str, ...] = ()  # what it wants written back, beyond the store's columns

    def __init__(self, store: Store, rng: np.random.Generator, newest: int | None = None) -> None:
        self.store, self.rng = store, rng
        self.newest = newest  # draw from only so many steps

    def observe(self, arrival: Arrival) -> None:
        """Called after each round has been stored."""

    def pick(self, batches: int, size: int) -> tuple[Array, Array | None]:
        """Rows `[batches, size]`, and their importance weights if the loss should use any."""
        stored = len(self.store)
        oldest = max(stored - (self.newest or stored), 0)
        return self.store.rows(self.rng.integers(oldest, stored, size=(batches, size))), None

    def feedback(self, rows: Array, columns: Columns) -> None:
        """Receives what the learner wrote back. Columns that the store has are updated there."""
        for name in columns.keys() & self.store.columns.keys():
            self.store[name][rows] = columns[name]
