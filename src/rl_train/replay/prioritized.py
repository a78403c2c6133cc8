"""Prioritised experience replay, the proportional kind (Schaul et al. 2016)."""

import numpy as np

from rl_train.core.protocols import Array, Columns
from rl_train.core.schedule import Clock, ramp
from rl_train.data.selector import Selector
from rl_train.data.store import Arrival, Store
from rl_train.data.sum_tree import SumTree
from rl_train.replay.settings import Prioritized


class ByPriority(Selector):
    saved = ("tree", "highest")
    listens_to = ("priority",)

    def __init__(
        self, store: Store, rng: np.random.Generator, clock: Clock, settings: Prioritized
    ) -> None:
        super().__init__(store, rng)
        self.clock, self.settings = clock, settings
        self.most_batches_at_once = settings.batches_at_once
        self.tree = SumTree(store.size)
        self.highest = 1.0

    def observe(self, arrival: Arrival) -> None:
        self.tree.set(arrival.rows, self.highest)
        self.tree.set(arrival.evicted, 0.0)

    def pick(self, batches: int, size: int) -> tuple[Array, Array]:
        stratified = (np.arange(size) + self.rng.random((batches, size))) / size
        rows = self.tree.find(stratified.ravel()).reshape(batches, size)
        mass = self.tree.leaves[rows]
        beta = ramp(self.settings.correction, 1.0, self.clock.progress)
        # (N P)^-beta, divided by the batch's largest so that weights only scale steps down.
        return rows, (mass.min(1, keepdims=True) / mass) ** beta

    def feedback(self, rows: Array, columns: Columns) -> None:
        super().feedback(rows, columns)
        priority = columns.get("priority")
        # A diverged loss stops the run by name when the round ends.
        if priority is not None and np.isfinite(priority).all():
            mass = np.maximum(priority, self.settings.floor) ** self.settings.exponent
            self.tree.set(rows, mass)
            self.highest = max(self.highest, float(mass.max()))
