"""Samplers hand the loop one round of experience at a time.

A sampler's `state_dict` calls no simulator, and holds whatever becomes of a `collect`.
"""

import copy
import math
import time

from rl_train.core.protocols import Curriculum, Episode, Start
from rl_train.core.schedule import Clock
from rl_train.core.state import State, Stateful
from rl_train.nets.policy import Policy, for_acting
from rl_train.sampling.collector import Collector, CollectorSpec, Rollout
from rl_train.sampling.trail import Trail, joined


class Starts:
    """A curriculum's starts. Those that went to steps which were lost are handed out again."""

    def __init__(self, curriculum: Curriculum | None, drawn: list[Start | None]) -> None:
        self.curriculum, self.drawn, self.used = curriculum, drawn, 0

    def next(self) -> Start | None:
        if self.curriculum is None:
            return None
        if self.used == len(self.drawn):
            self.drawn.append(self.curriculum.next_start())
        start = self.drawn[self.used]
        self.used += 1
        return start and Start(*start)

    def spend(self) -> None:
        self.drawn, self.used = self.drawn[self.used :], 0


class Sampler(Stateful):
    taken = 0  # steps of each environment that the next round has already
    env_state: State = {}  # the first environment's, as of the last round that `collect` gave

    def advance(self, length: int, clock: Clock, seconds: float) -> bool:
        """Works on the round for about that long, if it can pause. True if `collect` is next."""
        return True

    def collect(self, length: int, clock: Clock) -> Rollout:
        raise NotImplementedError

    def is_collecting(self) -> bool:
        """True if the next `collect` would wait for another process."""
        return False

    def whereabouts(self, clock: Clock) -> str:
        """Of the step that is being taken, for a message."""
        return f"in the round after step {clock.steps}"

    def start_anew(self, *names: int) -> None:
        """Before a first `collect`: drops the open episodes, and draws other seeds by `names`."""

    def close(self) -> None:
        pass


class InlineSampler(Sampler):
    """Collects in the learner's process, with the latest weights."""

    def __init__(
        self, collector_spec: CollectorSpec, policy: Policy, curriculum: Curriculum | None
    ) -> None:
        self.policy, self.starts = policy, Starts(curriculum, [])
        self.envs = collector_spec.env.num_envs
        self.collector = Collector(collector_spec, for_acting(policy), range(self.envs))
        self.trail = Trail(self.collector.position())
        self.pieces: list[State] = []

    def advance(self, length: int, clock: Clock, seconds: float) -> bool:
        if self.taken < length:
            if self.collector.policy is not self.policy:
                self.collector.policy.load_state_dict(self.policy.state_dict())
            now, until = later(clock, self.taken * self.envs), time.perf_counter() + seconds
            piece = self.collector.collect(length - self.taken, now, self.starts.next, until)
            self.trail.extend(self.collector.position(), piece.columns["action"])
            self.starts.spend()
            self.pieces.append(piece._asdict())
            self.taken += len(piece.columns["first"])
        return self.taken >= length

    def collect(self, length: int, clock: Clock) -> Rollout:
        self.advance(length, clock, math.inf)
        self.env_state = self.trail.position["env_states"][0]
        whole, self.pieces, self.taken = joined(self.pieces), [], 0
        return first_steps(whole, length)

    def whereabouts(self, clock: Clock) -> str:
        return f"at step {self.collector.clock.steps + 1}"

    def start_anew(self, *names: int) -> None:
        self.starts.drawn = []
        self._go_on_from(Trail(self.collector.start_anew(*names)))

    def state_dict(self) -> State:
        pieces = self.pieces and [joined(self.pieces)]
        return {"collector": self.trail.state(), "starts": self.starts.drawn, "pieces": pieces}

    def load_state_dict(self, state: State) -> None:
        self.collector.load_state_dict(state["collector"])
        self.starts.drawn, self.pieces = state["starts"], state["pieces"]
        self.taken = sum(len(piece["columns"]["first"]) for piece in self.pieces)
        self._go_on_from(Trail(self.collector.position(), state["collector"]))

    def close(self) -> None:
        self.collector.close()

    def _go_on_from(self, trail: Trail) -> None:
        self.trail = trail
        if self.pieces:
            trail.cut(self.pieces[-1])


class IdleSampler(Sampler):
    """For a method that learns from a file alone."""

    def collect(self, length: int, clock: Clock) -> Rollout:
        return Rollout({}, [])


def later(clock: Clock, steps: int) -> Clock:
    moved = copy.copy(clock)
    moved.steps += steps
    return moved


def first_steps(rollout: State, length: int) -> Rollout:
    columns = {name: column[:length] for name, column in rollout["columns"].items()}
    ended = [(time, Episode(*totals)) for time, totals in rollout["episodes"] if time < length]
    return Rollout(columns, ended)
