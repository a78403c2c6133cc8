"""What a part's builder receives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, InsertResult, Report
from rl_train.core.rng import stream
from rl_train.core.schedule import Clock
from rl_train.envs.task import Task
from rl_train.nets.device import Device
from rl_train.nets.policy import Policy, SavedPolicy
from rl_train.wiring.trainer import Trainer

T = TypeVar("T")
MAIN = "algo"  # the name of the main learner's trainer


@dataclass(frozen=True)
class Hooks:
    """What parts ask the loop to call, or to show."""

    on_insert: list[Callable[[InsertResult], None]] = field(default_factory=list)
    on_built: list[Callable[[], None]] = field(default_factory=list)  # once every part is
    reporters: list[Callable[[], Report]] = field(default_factory=list)  # at each evaluation
    # Text for a video's frame, from the transition `(obs, action, next_obs)` that led to it.
    captions: list[Callable[[Array, Array, Array], str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the opening panel
    # On an episode's mean cost. An evaluation over one ranks below any that is within them.
    cost_limits: list[float] = field(default_factory=list)


class Wiring:
    """Parts are built in turn. Each `provide`s objects by type, which later ones `require`.

    Only builders see it. What they build receives just its own dependencies.
    """

    policy: SavedPolicy  # evaluated and saved
    behaviour: Policy  # collects; may wrap `policy`

    def __init__(
        self,
        task: Task,
        device: Device,
        seed: int,
        clock: Clock,
        traits: set[str],
        replay_capacity: int,
        demos: Path | None,
    ) -> None:
        self.task, self.spec, self.device = task, task.spec, device
        self.seed, self.clock, self.traits = seed, clock, traits
        self.replay_capacity, self.demos = replay_capacity, demos
        self.trainers: dict[str, Trainer] = {}  # they run in this order
        self.checkpointed: dict[str, Any] = {}
        self.hooks = Hooks()
        self._provided: dict[type, Any] = {}

    def provide(self, kind: type[T], value: T) -> T:
        self._provided[kind] = value
        return value

    def find(self, kind: type[T]) -> T | None:
        return self._provided.get(kind)

    def require(self, kind: type[T]) -> T:
        if (value := self.find(kind)) is None:
            raise InputError(f"A part needs a {kind.__name__}, which no part before it provides.")
        return value

    def rng(self, name: str) -> np.random.Generator:
        return stream(self.seed, name)

    def keep(self, name: str, part: T) -> T:
        """Has checkpoints hold `part` under `name`, which must never change. Trainers are held."""
        self.checkpointed[name] = part
        return part

    def train_before_main(self, name: str, trainer: Trainer) -> None:
        """Adds a trainer that runs just before the main learner's in each round."""
        self.trainers[name] = trainer
        if MAIN in self.trainers:
            self.trainers[MAIN] = self.trainers.pop(MAIN)
