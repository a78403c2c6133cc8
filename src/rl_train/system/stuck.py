"""Noticing from another thread that a simulator does not answer. It costs a step nothing."""

import math
import time
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

PATIENCE_SECONDS = 10.0  # what a run that has to stop leaves its simulator
STARTING_SECONDS = 120.0  # or, at `max_minutes`, one that is still being made
GIVE_UP_SECONDS = 1800.0  # what any other run does
# The code that calls a simulator, or waits for a worker that does.
LINKS = ("rl_train.sampling.process_link", "rl_train.sampling.ray_link")
COLLECTORS = ("rl_train.sampling.collector", "rl_train.sampling.vector")
CALLERS = ("rl_train.envs.", "rl_train.evaluation.", *COLLECTORS, *LINKS)
SIMULATORS = ("rl_train.tasks.", "rl_train.wrappers")


class Stuck(BaseException):
    """Raised inside the call, so no `Exception`, which a simulator might catch and retry."""

    def __init__(self, message: str, hung: bool) -> None:
        super().__init__(message)
        self.hung = hung  # false if it was only slow, and a signal could not wait


class Call(NamedTuple):
    frame: FrameType  # the same for as long as the call lasts
    who: str


def simulator_call(innermost: FrameType | None) -> Call | None:
    """The call to a simulator that a thread with this frame is in, if any."""
    callee, frame = innermost, innermost
    while frame and innermost and callee:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(LINKS):
            # The callee's frame would keep Ray's handles alive, to be freed by the wrong thread.
            return Call(frame, "A sampler worker")
        if module.startswith(CALLERS):
            line = f"{innermost.f_code.co_filename}:{innermost.f_lineno}"
            return Call(callee, f"The simulator, at {line},")
        if module.startswith("rl_train.") and not module.startswith(SIMULATORS):
            break
        callee, frame = frame, frame.f_back
    return None


class Waits:
    """Is shown the training thread's stack now and then, and says when to leave a call."""

    def __init__(self) -> None:
        self.deadline = math.inf  # by `time.perf_counter`
        self.can_leave: Callable[[], bool] = lambda: False  # and still write a checkpoint
        self.is_starting = False
        self.knows_pace = False  # whether a wait far beyond the longest so far must be a hang
        self.call: Call | None = None
        # Summed from the looks, since the process may be suspended between two.
        self.seconds = self.longest = self.since_signal = 0.0

    def look(self, innermost: FrameType | None, seconds: float, signalled: bool) -> Stuck | None:
        earlier, self.call = self.call, simulator_call(innermost)
        self.since_signal += seconds * signalled
        if self.call and earlier and self.call.frame is earlier.frame:
            self.seconds += seconds
        else:
            self.seconds, self.longest = 0.0, max(self.longest, self.seconds)
        if self.call is None:
            return None
        if self.seconds >= self._limit(signalled):
            return Stuck(f"{self.call.who} has not answered for {self.seconds:.0f} s", hung=True)
        if self.since_signal >= PATIENCE_SECONDS and self.can_leave():
            hung = self.seconds > 2 * self.longest + PATIENCE_SECONDS / 2
            return Stuck(f"{self.call.who} was still busy", hung)
        return None

    def _limit(self, signalled: bool) -> float:
        if signalled:
            return PATIENCE_SECONDS
        if time.perf_counter() >= self.deadline:
            return (STARTING_SECONDS if self.is_starting else PATIENCE_SECONDS) + 2 * self.longest
        return GIVE_UP_SECONDS + 10 * self.longest if self.knows_pace else math.inf
