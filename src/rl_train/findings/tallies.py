"""What is kept of the steps and episodes that go by. Its size does not grow with the run."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_train.core.protocols import Array, Columns, Episode
from rl_train.core.spec import Observations
from rl_train.core.state import Stateful

EPISODE_COLUMNS = ("step", "return", "length", "success", "distance")
MAX_EPISODES = 1024
JITTER = 0.05  # of the longest step: a shorter one is no movement


class Sample(NamedTuple):
    mean: float
    std: float
    size: int

    @classmethod
    def of(cls, values: Array) -> "Sample":
        """Of those that are known. Without any, every comparison with it is false."""
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(math.nan, math.nan, 1)
        return cls(float(known.mean()), float(known.std()), len(known))

    def error(self, other: "Sample") -> float:
        """The standard error of the difference between the two means."""
        return math.sqrt(sum(one.std**2 / max(one.size - 1, 1) for one in (self, other)))

    def exceeds(self, other: "Sample", errors: float) -> bool:
        rounding = 1e-6 * abs(other.mean)
        return self.mean - other.mean > errors * self.error(other) + rounding


class Table(Stateful):
    """Evenly spaced rows of all that were added, the first among them. NaN is unknown."""

    saved = ("rows", "added", "stride")

    def __init__(self, columns: Sequence[str], limit: int) -> None:
        self.columns, self.limit = columns, limit
        self.rows: Array = np.zeros((0, len(columns)))
        self.added, self.stride = 0, 1

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Array:
        return self.rows[:, self.columns.index(column)]

    @property
    def keeps_next(self) -> bool:
        return self.added % self.stride == 0

    def add(self, *row: float | None) -> None:
        if self.keeps_next:
            self.rows = np.vstack([self.rows, np.array(row, float)])
        self.added += 1
        if len(self) > self.limit:
            self.rows, self.stride = self.rows[::2].copy(), 2 * self.stride


class Reach(Stateful):
    """Where a goal task's achieved goal has been."""

    saved = ("faces", "arrivals", "offset", "fastest", "moves")

    def __init__(self, obs: Observations, goals: Array) -> None:
        """`goals` are some of the task's own."""
        self.obs, self.goals = obs, goals
        # The box that it has spanned: the highest of each coordinate, then of its negative.
        self.faces = np.full(2 * goals.shape[1], -np.inf, np.float32)
        self.arrivals = np.zeros(len(self.faces), np.int64)  # steps onto each face, exactly
        self.offset = np.full(goals.shape[1], np.inf, np.float32)  # to a goal, at its nearest
        self.fastest, self.moves = 0.0, 0  # its longest step, and how many steps moved it

    @property
    def gap(self) -> float:
        return float(np.linalg.norm(self.offset))

    @property
    def sides(self) -> Array:
        return self.faces.reshape(2, -1).sum(0)

    def beyond(self) -> Array:
        """How far each of the goals lies outside the box."""
        return np.linalg.norm((_both_ways(self.goals) - self.faces).clip(0), axis=-1)

    def add(self, steps: Columns) -> None:
        size, achieved = len(self.offset), self.obs.achieved
        before, after = (steps[key][..., achieved].reshape(-1, size) for key in ("obs", "next_obs"))
        moved = np.linalg.norm(after - before, axis=-1)
        self.fastest = max(self.fastest, float(moved.max()))
        self.moves += int(np.count_nonzero(moved > JITTER * self.fastest))

        was, now = _both_ways(before), _both_ways(after)
        faces = np.maximum(self.faces, now.max(0))
        self.arrivals = self.arrivals * (faces == self.faces) + ((now == faces) & (was < now)).sum(
            0
        )
        self.faces = faces

        if "curriculum_goal" in steps:
            offsets = (self.goals[:, None] - after).reshape(-1, size)
        else:
            offsets = steps["obs"][..., self.obs.desired].reshape(-1, size) - after
        offsets = np.vstack([self.offset, offsets])
        self.offset = offsets[np.square(offsets).sum(-1).argmin()].copy()


def _both_ways(points: Array) -> Array:
    return np.concatenate([points, -points], -1)


class Experience(Stateful):
    saved = ("steps", "rewards", "terminations", "last_rewards", "episodes", "reach")

    def __init__(self, reach: Reach | None = None) -> None:
        self.steps, self.terminations = 0, 0
        self.rewards = np.array([np.inf, -np.inf])  # the lowest and the highest
        self.last_rewards = 0.0  # the sum over the steps that terminated
        self.episodes, self.reach = Table(EPISODE_COLUMNS, MAX_EPISODES), reach

    def add(self, steps: Columns, episodes: Sequence[Episode]) -> None:
        reward, terminated = steps["reward"], steps["terminated"]
        self.steps += reward.size
        low, high = self.rewards
        self.rewards = np.array([min(low, reward.min()), max(high, reward.max())], float)
        if terminated.any():
            self.terminations += int(terminated.sum())
            self.last_rewards += float(reward[terminated].sum())
        for one in episodes:
            self.episodes.add(self.steps, one.reward, one.length, one.success, one.distance)
        if self.reach is not None:
            self.reach.add(steps)

    def between(self, column: str, start: float, end: float) -> Sample:
        """Of the episodes that ended between these shares of the steps."""
        share = self.episodes["step"] / max(self.steps, 1)
        return Sample.of(self.episodes[column][(start < share) & (share <= end)])
