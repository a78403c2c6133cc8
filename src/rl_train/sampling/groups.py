"""Where a lagged sampler's environments are: in workers, or in the learner's own process."""

import copy
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Protocol

import torch

from rl_train.core.protocols import Columns
from rl_train.nets.policy import Policy, for_acting
from rl_train.sampling.collector import Collector, CollectorSpec
from rl_train.sampling.worker import Group, load_weights


class Groups(Protocol):
    """Each `send` calls a method of every `Group`, and is followed by one `receive`."""

    is_local: bool
    policy: Policy  # the learner's
    shares: list[range]  # the numbers of each group's environments

    def send(self, method: str, arguments: list[Any], weights: Columns | None) -> None: ...

    def are_busy(self) -> bool:
        """True only if `receive` would wait."""

    def receive(self) -> list[Any]: ...

    def close(self) -> None: ...


class Link(Protocol):
    """The near end of one `Worker`. Each `send` is followed by one `receive`."""

    def send(self, method: str, *arguments: Any) -> None: ...

    def is_busy(self) -> bool: ...

    def receive(self) -> Any:
        """Raises `RunError` if the call failed or the worker died."""

    def close(self) -> None: ...


def weights_of(policy: Policy) -> Columns:
    return {name: v.to("cpu", copy=True).numpy() for name, v in policy.state_dict().items()}


def split(count: int, parts: int) -> list[range]:
    bounds = [count * index // parts for index in range(parts + 1)]
    return list(map(range, bounds, bounds[1:]))


class RemoteGroups:
    """The links share out the groups. Whoever opened the links closes them."""

    is_local = False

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
        frozen = copy.deepcopy(policy).cpu()
        for link, hosted in self.hosted:
            pickled = pickle.dumps((collector_spec, frozen, [self.shares[i] for i in hosted]))
            link.send("open", sys.path, pickled, flush_denormal)
        for link in links:
            link.receive()

    def send(self, method: str, arguments: list[Any], weights: Columns | None) -> None:
        for link, hosted in self.hosted:
            link.send("each", method, [arguments[index] for index in hosted], weights)

    def are_busy(self) -> bool:
        return any(link.is_busy() for link, _ in self.hosted)

    def receive(self) -> list[Any]:
        return [result for link, _ in self.hosted for result in link.receive()]

    def close(self) -> None:
        pass


class LocalGroups:
    """Does each call's work as it is sent, so the policy itself has the weights a worker would."""

    is_local = True

    def __init__(self, collector_spec: CollectorSpec, policy: Policy, groups: int) -> None:
        self.policy, self.acting = policy, for_acting(policy)
        self.shares = split(collector_spec.env.num_envs, groups)
        self.results: list[Any] | Exception = []
        with ExitStack() as stack:
            self.groups = [
                Group(stack.enter_context(closing(Collector(collector_spec, self.acting, share))))
                for share in self.shares
            ]
            self._opened = stack.pop_all()

    def send(self, method: str, arguments: list[Any], weights: Columns | None) -> None:
        if weights is not None and self.acting is not self.policy:
            load_weights(self.acting, weights)
        try:
            with _one_thread():
                calls = zip(self.groups, arguments, strict=True)
                self.results = [getattr(group, method)(*given) for group, given in calls]
        except Exception as error:
            self.results = error  # a worker's failure too shows only when its round is due

    def are_busy(self) -> bool:
        return False

    def receive(self) -> list[Any]:
        if isinstance(self.results, Exception):
            raise self.results
        return self.results

    def close(self) -> None:
        self._opened.close()


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in a worker: the number of threads can change rounding."""
    if (threads := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
