"""Collecting one round ahead of the learner, with the weights from before its latest updates.

Because the lag is fixed, and never a matter of timing, runs repeat and resume exactly, wherever
the environments are. A checkpoint holds the round ahead as its order, so it waits for no worker.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from rl_train.core.errors import RunError
from rl_train.core.protocols import Columns, Curriculum
from rl_train.core.schedule import Clock
from rl_train.core.state import State
from rl_train.sampling.collector import Rollout
from rl_train.sampling.groups import Groups, weights_of
from rl_train.sampling.sampler import Sampler, Starts, first_steps, later
from rl_train.sampling.trail import Trail, joined
from rl_train.sampling.worker import load_weights


class LaggedSampler(Sampler):
    """Until `lag_from` steps are taken it waits for each round, which has the latest weights."""

    def __init__(
        self, groups: Groups, curriculum: Curriculum | None, round_length: int, lag_from: int = 0
    ) -> None:
        self.groups, self.starts = groups, Starts(curriculum, [])
        self.round_length, self.lag_from = round_length, lag_from
        self.sizes = [len(share) for share in groups.shares]
        self.ready: list[State] | None = None  # the next round, once it has been received
        self.order: State | None = None  # for the round after any that is ready
        self.in_flight = False
        self._follow(self._call("position"))

    def collect(self, length: int, clock: Clock) -> Rollout:
        if self.ready is None:
            self.ready = self._next_round(length, clock)

        ahead = later(clock, self.round_length * sum(self.sizes))
        is_last = self.lag_from and length != self.round_length
        if ahead.steps >= self.lag_from and not is_last:
            # Enough of a curriculum's starts for as many episodes as last time, and one more each.
            wanted = [
                len(result["episodes"]) + size - result["starts_left"]
                for result, size in zip(self.ready, self.sizes, strict=True)
            ]
            if self.order:
                self._send_again(self.order, clock.budget)
            else:
                self.order = self._order(ahead, wanted)
                # A worker that is busy beyond the budget could not be closed gently.
                if ahead.steps < clock.budget or self.groups.is_local:
                    self._send(self.order, clock.budget)

        results, self.ready = self.ready, None
        self.env_state = results[0].get("env_state", {})
        columns = {
            name: np.concatenate([result["columns"][name] for result in results], axis=1)
            for name in results[0]["columns"]
        }
        ended = [episode for result in results for episode in result["episodes"]]
        return first_steps({"columns": columns, "episodes": ended}, length)

    def is_collecting(self) -> bool:
        return self.in_flight and self.groups.are_busy()

    def whereabouts(self, clock: Clock) -> str:
        steps = self.round_length * sum(self.sizes)
        before = self.order["clock"]["steps"] if self.order else clock.steps
        return f"between steps {before + 1} and {before + steps}"

    def start_anew(self, *names: int) -> None:
        self.starts.drawn = []
        if self.order:
            self.order["starts"] = [[] for _ in self.sizes]
        self._follow(self._call("start_anew", [names] * len(self.sizes)))

    def state_dict(self) -> State:
        if self.in_flight and self.groups.is_local:  # a policy there may have drawn from torch
            with suppress(RunError):  # it is raised when its round is due
                self.ready = self._accept(self.groups.receive())
        workers = [
            {"collector": trail.state(), "starts": starts}
            for trail, starts in zip(self.trails, self.queued, strict=True)
        ]
        unfinished = {"order": self.order, "starts": self.starts.drawn}
        return {"ready": self.ready, "workers": workers, **unfinished}

    def load_state_dict(self, state: State) -> None:
        self.ready, self.order = state["ready"], state["order"]
        self.starts.drawn = state["starts"]
        self._call("load_state_dict", [(group,) for group in state["workers"]])
        self._follow(self._call("position"), [group["collector"] for group in state["workers"]])

    def _follow(self, positions: list[State], states: list[Any] | None = None) -> None:
        pairs = zip(positions, states or [None] * len(positions), strict=True)
        self.trails = [Trail(position["collector"], state) for position, state in pairs]
        self.queued = [position["starts"] for position in positions]

    def _next_round(self, length: int, clock: Clock) -> list[State]:
        if self.order is None and self.lag_from:
            results = self._collect_now(length, clock)
        else:
            if self.order is None:
                self.order = self._order(clock, self.sizes)
                self._send(self.order, clock.budget)
            elif not self.in_flight:
                self._send_again(self.order, clock.budget)
            results = self.groups.receive()
        return self._accept(results)

    def _accept(self, results: list[State]) -> list[State]:
        self.order, self.in_flight = None, False
        self.starts.spend()
        for index, result in enumerate(results):
            position = result.pop("position")
            self.trails[index].extend(position["collector"], result["columns"]["action"])
            self.queued[index] = position["starts"]
            result["env_state"] = position["collector"]["env_states"][0]
        return results

    def _collect_now(self, length: int, clock: Clock) -> list[State]:
        weights = weights_of(self.groups.policy)
        if self.starts.curriculum is None:
            return self._call("collect", [(length, clock, [])] * len(self.sizes), weights)
        steps = []
        for time in range(length):  # so that each start is chosen just as its episode opens
            counts, now = self._call("between_episodes"), later(clock, time * sum(self.sizes))
            arguments = [(1, now, [self.starts.next() for _ in range(count)]) for count in counts]
            steps.append(self._call("collect", arguments, None if time else weights))
        return [joined(of_group) for of_group in zip(*steps, strict=True)]

    def _order(self, clock: Clock, starts_wanted: list[int]) -> State:
        starts = [
            [start for _ in range(count) if (start := self.starts.next()) is not None]
            for count in starts_wanted
        ]
        self.starts.spend()
        weights = weights_of(self.groups.policy)
        return {"clock": clock.state_dict(), "starts": starts, "weights": weights}

    def _send(self, order: State, budget: int) -> None:
        (clock := Clock(budget)).load_state_dict(order["clock"])
        arguments = [(self.round_length, clock, own) for own in order["starts"]]
        self.groups.send("collect", arguments, order["weights"])
        self.in_flight = True

    def _send_again(self, order: State, budget: int) -> None:
        """An order from a checkpoint. Local groups act with the policy, which has learned since."""
        latest = weights_of(policy := self.groups.policy)
        load_weights(policy, order["weights"])
        try:
            self._send(order, budget)
        finally:
            load_weights(policy, latest)

    def _call(
        self, method: str, arguments: list[Any] | None = None, weights: Columns | None = None
    ) -> list[Any]:
        self.groups.send(method, arguments or [()] * len(self.sizes), weights)
        return self.groups.receive()
