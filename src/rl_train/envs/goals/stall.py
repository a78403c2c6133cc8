"""Noticing a stalled episode: its object is lost, or its agent is stuck or has arrived."""

from typing import NamedTuple

import numpy as np

from rl_train.core.protocols import Array

MIN_STEPS = 50  # time to get to an object, however short the patience


class StallLimit(NamedTuple):
    """The achieved goal may stay within `radius` of one point for `patience` steps."""

    patience: int
    radius: float


class Stall:
    def __init__(self, limit: StallLimit, achieved: slice, first_obs: Array) -> None:
        (self.patience, self.radius), self.achieved = limit, achieved
        self.point = first_obs[achieved].copy()
        self.steps = self.arrived_at = 0

    def after(self, obs: Array) -> bool:
        """Counts the step that led to `obs`."""
        self.steps += 1
        if np.linalg.norm(obs[self.achieved] - self.point) > self.radius:
            self.point, self.arrived_at = obs[self.achieved].copy(), self.steps
        return self.steps >= max(MIN_STEPS, self.arrived_at + self.patience)
