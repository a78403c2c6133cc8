"""The far end of a link: the collectors of some groups of environments."""

import pickle
import sys
from typing import Any

import torch

from rl_train.core.protocols import Columns, Start
from rl_train.core.schedule import Clock
from rl_train.core.state import State, Stateful
from rl_train.envs.config import EnvConfig
from rl_train.nets.policy import Policy
from rl_train.sampling.collector import Collector, CollectorSpec
from rl_train.sampling.likeness import Likeness


class Group(Stateful):
    """A collector, and the starts that a curriculum has chosen for its next episodes."""

    saved = ("collector", "starts")

    def __init__(self, collector: Collector) -> None:
        self.collector = collector
        self.starts: list[Start | None] = []

    def collect(self, length: int, clock: Clock, starts: list[Start | None]) -> State:
        self.starts += starts
        columns, episodes = self.collector.collect(length, clock, self._next_start)
        left = {"starts_left": len(self.starts), "position": self.position()}
        return {"columns": columns, "episodes": episodes, **left}

    def position(self) -> State:
        return {"collector": self.collector.position(), "starts": list(self.starts)}

    def start_anew(self, *names: int) -> State:
        self.starts = []
        return {"collector": self.collector.start_anew(*names), "starts": []}

    def between_episodes(self) -> int:
        return sum(start is None for start in self.collector.starts)

    def _next_start(self) -> Start | None:
        start = self.starts.pop(0) if self.starts else None
        return start and Start(*start)


class Worker:
    """Answers each call of a method by name."""

    def __init__(self) -> None:
        self.groups: list[Group] = []

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self, method)(*arguments)

    def likeness(
        self, module_path: list[str], settings: EnvConfig, seed: int, stored: Any = None
    ) -> Likeness:
        _extend_path(module_path)
        return Likeness.of(settings, seed, stored)

    def open(self, module_path: list[str], pickled: bytes, flush_denormal: bool) -> None:
        _extend_path(module_path)  # before the user's policy is unpickled
        torch.set_num_threads(1)
        torch.set_flush_denormal(flush_denormal)
        self.host(*pickle.loads(pickled))

    def host(self, collector_spec: CollectorSpec, policy: Policy, shares: list[range]) -> None:
        self.policy = policy
        for share in shares:
            self.groups.append(Group(Collector(collector_spec, policy, share)))

    def each(self, method: str, arguments: list[Any], weights: Columns | None) -> list[Any]:
        """Calls a method of each group, with that group's arguments."""
        if weights is not None:
            load_weights(self.policy, weights)
        calls = zip(self.groups, arguments, strict=True)
        return [getattr(group, method)(*given) for group, given in calls]

    def close(self) -> None:
        for group in self.groups:
            group.collector.close()


def load_weights(policy: torch.nn.Module, weights: Columns) -> None:
    policy.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _extend_path(module_path: list[str]) -> None:
    sys.path += [entry for entry in module_path if entry not in sys.path]
