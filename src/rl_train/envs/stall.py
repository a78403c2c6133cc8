"""Noticing a stalled episode: its object is lost, or its agent is stuck or has arrived."""

import numpy as np

from rl_train.core.protocols import Array, Start

MIN_STEPS = 50  # time to get to an object, however short the patience


class Stall:
    def __init__(self, start: Start, achieved: slice, first_obs: Array) -> None:
        self.patience, self.radius, self.achieved = start.patience or 0, start.radius, achieved
        self.point = first_obs[achieved].copy()
        self.steps = self.arrived_at = 0

    def after(self, obs: Array) -> bool:
        """Counts the step that led to `obs`."""
        self.steps += 1
        if np.linalg.norm(obs[self.achieved] - self.point) > self.radius:
            self.point, self.arrived_at = obs[self.achieved].copy(), self.steps
        return self.steps >= max(MIN_STEPS, self.arrived_at + self.patience)
