"""Where a lagged sampler's environments are: in workers, or in the learner's own process."""

import copy
import pickle
import sys
from collections.abc import Sequence
from typing import Any, Protocol

import torch

from rl_train.core.protocols import Columns
from rl_train.nets.policy import Policy, for_acting
from rl_train.sampling.collector import CollectorSpec
from rl_train.sampling.worker import Worker


class Link(Protocol):
    """The near end of one `Worker`. Each `send` is followed by one `receive`."""

    def send(self, method: str, *arguments: Any) -> None: ...

    def is_busy(self) -> bool:
        """True only if `receive` would wait."""

    def receive(self) -> Any:
        """Raises `RunError` if the call failed or the worker died."""

    def close(self) -> None: ...


def weights_of(policy: Policy) -> Columns:
    return {name: v.to("cpu", copy=True).numpy() for name, v in policy.state_dict().items()}


def split(count: int, parts: int) -> list[range]:
    bounds = [count * index // parts for index in range(parts + 1)]
    return list(map(range, bounds, bounds[1:]))


class LocalLink:
    """A worker in the learner's process. It does each call's work as that is sent."""

    def __init__(self) -> None:
        self.worker = Worker()

    def send(self, method: str, *arguments: Any) -> None:
        if (threads := torch.get_num_threads()) > 1:
            torch.set_num_threads(1)  # as in any worker: the number can change rounding
        try:
            self.answer = self.worker.call(method, *arguments)
        except Exception as error:
            self.answer = error  # any worker's failure shows only when its round is due
        finally:
            if threads > 1:
                torch.set_num_threads(threads)

    def is_busy(self) -> bool:
        return False

    def receive(self) -> Any:
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer

    def close(self) -> None:
        self.worker.close()


class Groups:
    """Groups of environments, shared out among the links. Whoever opened those closes them."""

    def __init__(
        self,
        collector_spec: CollectorSpec,
        policy: Policy,
        groups: int,
        links: Sequence[Link],
        flush_denormal: bool = False,
    ) -> None:
        self.policy, self.shares = policy, split(collector_spec.env.num_envs, groups)
        self.hosted = list(zip(links, split(groups, len(links)), strict=True))
        self.is_local = isinstance(links[0], LocalLink)
        acting = for_acting(policy) if self.is_local else copy.deepcopy(policy).cpu()
        self.sends_weights = acting is not policy
        for link, hosted in self.hosted:
            given = collector_spec, acting, [self.shares[index] for index in hosted]
            if self.is_local:
                link.send("host", *given)
            else:
                link.send("open", sys.path, pickle.dumps(given), flush_denormal)
        for link in links:
            link.receive()

    def send(self, method: str, arguments: list[Any], weights: Columns | None) -> None:
        """Calls a method of every `Group`, and is followed by one `receive`."""
        weights = weights if self.sends_weights else None
        for link, hosted in self.hosted:
            link.send("each", method, [arguments[index] for index in hosted], weights)

    def are_busy(self) -> bool:
        return any(link.is_busy() for link, _ in self.hosted)

    def receive(self) -> list[Any]:
        return [result for link, _ in self.hosted for result in link.receive()]
