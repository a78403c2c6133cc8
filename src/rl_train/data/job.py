"""A job is a learner, the feed that it reads, and the schedule that it keeps."""

import math

from rl_train.core.errors import RunError
from rl_train.core.protocols import Learner
from rl_train.core.schedule import Clock, Schedule
from rl_train.core.state import Stateful
from rl_train.data.feed import Feed
from rl_train.ops.cuda_graphs import Captured


class Job(Stateful):
    saved = ("learner", "updates", "metrics")

    def __init__(self, learner: Learner, feed: Feed, schedule: Schedule) -> None:
        self.learner, self.feed, self.schedule = learner, feed, schedule
        self.update = Captured(learner.update, feed.device)
        self.updates = 0
        self.metrics: dict[str, float] = {}  # the latest value of each

    def catch_up(self, clock: Clock) -> None:
        """Makes the updates that have fallen due."""
        metrics = {}
        for batch in self.feed.batches(self.schedule.total(clock) - self.updates):
            update = self.update(batch, clock, self.learner.prepare())
            self.feed.write_back(batch, update.write_back)
            metrics.update(update.metrics)
            self.updates += 1
        for name, value in metrics.items():
            if value is not None:
                self.metrics[name] = _finite(name, value, clock)


def _finite(name: str, value: object, clock: Clock) -> float:
    # A tensor of many values stands for their mean, which is then taken once a round.
    number = float(value.detach().mean() if hasattr(value, "detach") else value)  # type: ignore[arg-type]
    if not math.isfinite(number):
        raise RunError(
            f"{name} became {number} at step {clock.steps}. Lower algo.lr or the reward's scale; "
            "the last good checkpoint and policy are kept."
        )
    return number
