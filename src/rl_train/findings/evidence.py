"""All that a finding may rest on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rl_train.core.protocols import Array
from rl_train.findings.tallies import Experience, Sample, Table

MIN_STEPS = 500  # fewer show nothing
READINGS = ("step", "updates", "value", "entropy", "saturation", "gap", "span")
MAX_READINGS = 128
FIRST_EPISODES, MIN_EPISODES = 20, 3
CLEARLY = 3.0  # standard errors


class Goals(NamedTuple):
    radius: float  # of success
    # What compute_reward pays at the goal, and at a start. NaN if more than the goals count.
    reward_there: float
    reward_away: float


class Baseline(NamedTuple):
    """What fixed policies did."""

    idle: Table | None = None  # its episodes
    unaffected_steps: int = 0  # in which other actions changed nothing. 0 if any did


class Learning(NamedTuple):
    """What only a run has."""

    readings: Table  # of the learner
    budget: int
    updates: int | None  # None without a learner
    value_range: tuple[float, float] = -math.inf, math.inf  # that the rewards allow
    entropy_floor: float = -math.inf
    has_other_signal: bool = False  # demonstrations, or a reward that is not the task's
    has_curriculum: bool = False
    absorbs_failures: bool = False  # so that ending an episode away from the goal does not pay
    evaluation: Mapping[str, Any] | None = None  # the latest, as summary.json holds it
    best: Mapping[str, Any] | None = None
    is_complete: bool = False  # it has spent its budget
    resume: str | None = None  # the command that continues it, once it has ended


@dataclass(frozen=True)
class Evidence:
    seen: Experience
    horizon: int | None = None
    goals: Goals | None = None
    baseline: Baseline = field(default_factory=Baseline)
    run: Learning | None = None  # None: no learner has tried the task

    def has_tried(self, share: float) -> bool:
        """Whether a run has been watched for this share of its budget. A probe always has."""
        wanted = 0 if self.run is None else share * self.run.budget
        return self.seen.steps >= max(wanted, MIN_STEPS)

    @cached_property
    def successes(self) -> Array:
        """Of each episode: 1, 0, or NaN on a task that has no way to tell."""
        episodes = self.seen.episodes
        if not np.isnan(episodes["success"]).all():
            return np.nan_to_num(episodes["success"])  # some tasks mention only successes
        radius = self.goals.radius if self.goals else math.nan
        return np.heaviside(radius - episodes["distance"], 1.0)

    @cached_property
    def idle(self) -> Sample | None:
        return None if (idle := self.baseline.idle) is None else Sample.of(idle["return"])

    @cached_property
    def gain(self) -> float:
        """Of the training return since the first episodes; 0 unless that is clear."""
        first, late = self._first_and_late("return")
        return late.mean - first.mean if late.exceeds(first, CLEARLY) else 0.0

    @cached_property
    def is_learning(self) -> bool:
        first, late = self._first_and_late("distance")
        return self.run is not None and (self.gain > 0 or first.exceeds(late, CLEARLY))

    def _first_and_late(self, column: str) -> tuple[Sample, Sample]:
        values = self.seen.episodes[column]
        count = max(len(values) // 5, MIN_EPISODES) if len(values) >= 2 * MIN_EPISODES else 0
        first, late = values[: min(count, FIRST_EPISODES)], values[len(values) - count :]
        return Sample.of(first), Sample.of(late)
