"""A trainer is a learner, the loader that it reads, and the schedule that it keeps."""

import math
from collections.abc import Iterator
from typing import Protocol

import torch

from rl_train.accel.cuda_graphs import Accelerator
from rl_train.core.errors import RunError
from rl_train.core.protocols import Batch, Learner
from rl_train.core.schedule import Clock, Schedule
from rl_train.core.state import Stateful


class Loader(Protocol):
    device: torch.device

    def batches(self, count: int) -> Iterator[Batch]: ...

    def write_back(self, batch: Batch, columns: Batch) -> None: ...


class Trainer(Stateful):
    saved = ("learner", "updates", "metrics")

    def __init__(self, learner: Learner, loader: Loader, schedule: Schedule) -> None:
        self.learner, self.loader, self.schedule = learner, loader, schedule
        # A learner that runs each of its minibatches through an accelerator brings its own.
        own = getattr(learner, "accelerator", None)
        self.accelerator = own if isinstance(own, Accelerator) else Accelerator(loader.device)
        self.updates = 0
        self.metrics: dict[str, float] = {}  # the latest value of each

    def catch_up(self, clock: Clock) -> None:
        """Makes the updates that have fallen due."""
        metrics = {}
        for batch in self.loader.batches(self.schedule.total(clock) - self.updates):
            variant = self.learner.prepare()
            self.learner.observe_batch(batch)
            update = self.accelerator.run(self.learner.update, batch, clock, variant)
            self.loader.write_back(batch, update.write_back)
            metrics.update(update.metrics)
            self.updates += 1
        for name, value in metrics.items():
            if value is not None:
                self.metrics[name] = _finite(name, value, clock)
        self.accelerator.end_round(clock)


def _finite(name: str, value: object, clock: Clock) -> float:
    # A tensor of many values stands for their mean, which is then taken once a round.
    number = float(value.detach().mean() if hasattr(value, "detach") else value)  # type: ignore[arg-type]
    if not math.isfinite(number):
        raise RunError(
            f"{name} became {number} at step {clock.steps}. Lower algo.lr or the reward's scale; "
            "the last good checkpoint and policy are kept."
        )
    return number
