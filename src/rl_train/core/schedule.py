"""The run's clock, and schedules that read it. Nothing that learns depends on wall time."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from rl_train.core.state import Stateful

Decay = Literal["constant", "linear", "cosine"]


class Clock(Stateful):
    saved = ("steps", "rounds", "min_rounds")
    min_rounds = 20

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.steps = 0
        self.rounds = 0

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, with at most `1 / min_rounds` for this round.

        A round's updates follow its steps, so a short run's schedules would otherwise be over
        before it had learned.
        """
        round_steps = self.steps / self.rounds if self.rounds else 0.0
        uncounted = max(round_steps - self.budget / self.min_rounds, 0.0)
        return min((self.steps - uncounted) / self.budget, 1.0)


def decayed(decay: Decay, progress: float) -> float:
    """A factor that starts at 1 and, unless constant, ends at 0."""
    if decay == "linear":
        return 1.0 - progress
    if decay == "cosine":
        angle: Any = math.pi * progress  # a tensor, inside a CUDA graph
        return 0.5 * (1.0 + (angle.cos() if hasattr(angle, "cos") else math.cos(angle)))
    return 1.0


def ramp(start: float, end: float, fraction: float) -> float:
    return start + (end - start) * min(max(fraction, 0.0), 1.0)


def fading(progress: float, end: float) -> float:
    """1 until half of `end`, and then down to 0 at `end`."""
    return ramp(0.0, 1.0, 2 * (1 - progress / end))


class Schedule(Protocol):
    def total(self, clock: Clock) -> int:
        """How many updates should have been made by now."""


@dataclass(frozen=True)
class PerStep:
    """`ratio` updates for each environment step after the first `starts`."""

    ratio: float
    starts: int = 0
    pretrains: bool = False  # at step `starts`, for the steps before it too

    def total(self, clock: Clock) -> int:
        steps = clock.steps - (0 if self.pretrains else self.starts)
        return math.floor(steps * self.ratio + 1e-9) if clock.steps >= self.starts else 0


@dataclass(frozen=True)
class Every:
    """One update at step `starts`, and another every `period` steps."""

    period: int
    starts: int = 0

    def total(self, clock: Clock) -> int:
        return max((clock.steps - self.starts) // self.period + 1, 0)


@dataclass(frozen=True)
class PerRound:
    updates: int = 1

    def total(self, clock: Clock) -> int:
        return clock.rounds * self.updates
