"""A small goal task whose noise biases hindsight."""

import numpy as np

from rl_train.core.protocols import Array, Columns
from rl_train.tasks.base import SparseGoalTask, Step

LOW, HIGH = (-1.0, 0.0), (4.0, 4.0)
RIVER_Y, BRIDGE_FROM_X = 2.0, 2.5
DOWNSTREAM = (-3.0, RIVER_Y)
SWEPT_CHANCE = 0.5


class Ford(SparseGoalTask):
    """Wading straight across is short, but half of those who try are swept away for good.

    Hindsight credits a swept episode with wherever it ended, so it sees little of that risk.
    """

    metadata = {"render_modes": []}
    distance_threshold = 0.5

    def __init__(self) -> None:
        super().__init__(2, 2, 2, None)

    def _begin(self) -> Columns:
        self.position = np.array([self.np_random.uniform(-0.5, 0.5), 0.5])
        self.goal = np.array([self.np_random.uniform(-0.5, 0.5), 3.5])
        return self._observation(self.position, self.position)

    def step(self, action: Array) -> Step:
        if tuple(self.position) != DOWNSTREAM:
            moved = (self.position + np.clip(action, -1, 1)).clip(LOW, HIGH)
            crosses = (self.position[1] < RIVER_Y) != (moved[1] < RIVER_Y)
            wades = crosses and (self.position[0] + moved[0]) / 2 < BRIDGE_FROM_X
            is_swept = wades and self.np_random.random() < SWEPT_CHANCE
            self.position = np.array(DOWNSTREAM) if is_swept else moved
        return self._outcome(self._observation(self.position, self.position))
