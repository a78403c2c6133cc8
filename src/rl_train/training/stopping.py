"""When a run has finished."""

import logging
import math
import time
from collections.abc import Mapping
from typing import Any

from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.storage.scores import may_be_rate, merit

log = logging.getLogger(__name__)


class StopCondition(Stateful):
    """The budget is spent, an evaluation has ended the run early, or it is stopped for now."""

    saved = ("goal_met", "lowest_return")

    def __init__(self, clock: Clock, stop_at: float | None, deadline: float = math.inf) -> None:
        """`deadline` is by `time.perf_counter`."""
        self.clock, self.stop_at, self.deadline = clock, stop_at, deadline
        self.goal_met = False
        self.lowest_return: float | None = None
        self.stopped_by: str | None = None  # not saved, so that a resumed run goes on

    @property
    def is_met(self) -> bool:
        return self.goal_met or self.clock.steps >= self.clock.budget or bool(self.stopped_by)

    def stops_now(self, callback_asks: bool) -> bool:
        """Whether a run that had further to go has to stop."""
        if self.is_met or not (callback_asks or time.perf_counter() >= self.deadline):
            return False
        self.stopped_by = "a callback" if callback_asks else "max_minutes"
        return True

    def after_evaluation(self, result: Mapping[str, Any], observer_says_stop: bool) -> None:
        reached = self.stop_at is not None and self._reaches(self.stop_at, result)
        self.goal_met = observer_says_stop or reached

    def _reaches(self, threshold: float, result: Mapping[str, Any]) -> bool:
        slack, success_rate, mean = merit(result)
        if may_be_rate(threshold) and result.get("success_rate") is not None:
            return slack == 0 and success_rate >= threshold
        earlier = self.lowest_return
        self.lowest_return = mean if earlier is None else min(mean, earlier)
        # Nobody aims at a return that the run began above. A task may mention only successes.
        if 0 < threshold <= 1 < self.lowest_return:
            if earlier is None:
                log.warning(
                    "eval.stop_at=%g waits for a success rate: the return began at %g.",
                    threshold,
                    mean,
                )
            return False
        return slack == 0 and mean >= threshold
