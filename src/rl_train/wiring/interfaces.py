"""Types that exist only to be provided by one part and required by another."""

from typing import NamedTuple, Protocol

import numpy as np

from rl_train.core.protocols import Array
from rl_train.nets.network import Network
from rl_train.nets.optimiser import Optimiser


class Rounds(NamedTuple):
    length: int  # steps of each environment in a round
    collects: bool = True  # if not, a step is an update, and no environment moves


class CriticValue(Protocol):
    def __call__(self, obs: Array, /) -> Array:
        """Q(s, pi(s)), the value of acting greedily."""


class ValueBounds(NamedTuple):
    """The range of the discounted return, where a sparse reward makes it known."""

    low: float
    high: float


class AllowExtraReturn(Protocol):
    def __call__(self, extra: float, /) -> None:
        """Raises the upper clip of a learner's TD targets, to make room for an intrinsic reward."""


class TrainedNetworks(list[tuple[Network, int, Optimiser]]):
    """Each with its optimiser, and the number of its first inputs that come from observations."""


class GoalField(NamedTuple):
    """A box that the way to a goal may lead through."""

    low: Array
    high: Array


class GoalDistance(Protocol):
    def __call__(self, points: Array, goals: Array, /) -> Array:
        """A curriculum's distance between goals of equal index."""


class DistanceToTask(Protocol):
    def __call__(self) -> float | None:
        """The mean distance from a curriculum's goals to the task's; None after the hand-over."""


class PredictStates(Protocol):
    def __call__(self, obs: Array, steps: Array, rng: np.random.Generator, /) -> Array | None:
        """Where a model expects the exploring policy after `steps`; None until it is fitted."""
