"""What the loop asks of its parts. `Policy` is in `nets`, and `Selector` in `replay`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful

if TYPE_CHECKING:
    from torch import Tensor

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Array]
Batch: TypeAlias = "dict[str, Tensor]"
Transform: TypeAlias = Callable[[Columns], Columns]
# Numbers, or uint8 images of shape [height, width, 3].
Report: TypeAlias = Mapping[str, Any]


class TimeStep(NamedTuple):
    """What a policy acts on, one row for each environment."""

    obs: Array
    first: Array  # the observation opens an episode
    reward: Array  # of the step before; 0 where `first`


class Explore(NamedTuple):
    """Given to a policy when it should explore. All acting randomness comes from `rng`."""

    rng: np.random.Generator
    clock: Clock


class PolicyOutput(NamedTuple):
    action: Array
    carry: Columns
    extras: Columns  # become columns of the replay buffer


@dataclass
class Update:
    """The result of one update. Metrics may stay tensors: they are read once a round."""

    metrics: dict[str, Any]
    write_back: Batch = field(default_factory=dict)


UpdateFn: TypeAlias = "Callable[[Batch, Clock], Update]"


class InsertResult(NamedTuple):
    """What one round added to the replay buffer."""

    rows: Array  # [time, env] indices of the new transitions
    episodes: list[Array]  # the indices of each episode that ended, in order
    evicted: Array  # indices that no longer hold a transition, besides those overwritten


class Learner(Stateful):
    @property
    def names_variants(self) -> bool:
        """Whether it does so under the run's settings."""
        return type(self).prepare is not Learner.prepare

    @property
    def cuda_graphs(self) -> bool:
        """False if its variants serve only to compile it on the CPU."""
        return True

    @property
    def gradient_steps(self) -> int:
        """In one update."""
        return 1

    def prepare(self) -> Hashable:
        """Called before each update. None, or a name for the branches that the update will take.

        With a name, the update can be compiled on the CPU, or replayed as a CUDA graph; your own
        code is so only with `device.compile=true`. All that changes on the host, such as a count
        of updates, must then change here, and reach the update only in the name or in a tensor.
        """
        return None

    def observe_batch(self, batch: Batch) -> None:
        """Called between `prepare` and `update`, and never compiled: for running statistics."""

    def update(self, batch: Batch, clock: Clock) -> Update:
        raise NotImplementedError

    def reset_targets(self) -> None:
        """Makes each target network a copy of its online one, after `init=` has loaded those."""


class Start(NamedTuple):
    """How to open an episode: the reset's seed, and a goal in place of the task's own."""

    seed: int
    goal: Array | None = None


class Curriculum(Protocol):
    def next_start(self) -> Start | None:
        """The next episode's start, or None to leave it to the task."""


class Episode(NamedTuple):
    """Totals of a finished episode, in the task's own terms."""

    reward: float
    length: int
    success: bool | None
    cost: float | None
    info: Mapping[str, tuple[float, int]] | None = None  # by key, a sum and a count of steps
    distance: float | None = None  # from the achieved goal to the desired one, at the end
    action_change: float | None = None  # the mean |a_t - a_t-1|, where the bounds are -1 and 1
