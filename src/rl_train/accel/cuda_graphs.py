"""Replaying an update as one CUDA graph: these networks are so small that launches are the cost."""

import logging
from collections.abc import Hashable
from typing import NamedTuple

import torch
from torch import Tensor

from rl_train.accel.compiled import CompiledUpdates
from rl_train.accel.recording import Recording, TensorClock, call_key, own_copy
from rl_train.accel.tracing import Untraceable
from rl_train.core.protocols import Batch, Update, UpdateFn
from rl_train.core.schedule import Clock

log = logging.getLogger(__name__)


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Batch
    result: Update


class CudaGraphs:
    """Each variant runs once as it is, and from then on as a graph.

    A result is valid until the next call of its variant.
    """

    def __init__(self, name: str, device: torch.device, compares: bool = False) -> None:
        self.name, self.compares, self.has_failed = name, compares, False
        self.graphs: dict[Hashable, _Graph | None] = {}
        self.recordings: dict[Hashable, Recording] = {}
        self.clock, self.stream = TensorClock(device), torch.cuda.Stream(device)

    def run(self, update: UpdateFn, batch: Batch, clock: Clock, variant: Hashable) -> Update:
        key = call_key(update, batch, variant)
        if self.compares and not self.has_failed:
            self._compare(key, update, batch, clock)
        if self.has_failed:
            return update(batch, clock)
        self.clock.follow(clock)
        if key not in self.graphs:
            self.graphs[key] = None
            return self._warm_up(update, batch)
        graph = self.graphs[key] = self.graphs[key] or self._capture(update, batch)
        for name, column in graph.inputs.items():
            column.copy_(batch[name])
        graph.graph.replay()
        return graph.result

    def _compare(self, key: Hashable, update: UpdateFn, batch: Batch, clock: Clock) -> None:
        try:
            if key in self.recordings:
                self.recordings[key].compare_now_and_then(update, batch, clock)
            else:
                self.recordings[key] = Recording(update, batch, clock)
        except Untraceable as reason:
            log.warning("The %s update runs eagerly, because %s.", self.name, reason)
            self.has_failed = True

    def _warm_up(self, update: UpdateFn, batch: Batch) -> Update:
        """On the stream of the capture, for which libraries set up their workspaces."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            result = self._detached(update, own_copy(batch))
        torch.cuda.current_stream().wait_stream(self.stream)
        return result

    def _capture(self, update: UpdateFn, batch: Batch) -> _Graph:
        graph, inputs = torch.cuda.CUDAGraph(), own_copy(batch)
        with torch.cuda.graph(graph, stream=self.stream):
            return _Graph(graph, inputs, self._detached(update, inputs))

    def _detached(self, update: UpdateFn, batch: Batch) -> Update:
        result = update(batch, self.clock)
        metrics = {k: v.detach() if isinstance(v, Tensor) else v for k, v in result.metrics.items()}
        return Update(metrics, result.write_back)


class Accelerator:
    """Runs updates: eagerly, unless the run has set `compiled` or `graphs`.

    Calls of equal variant must run the same operations and change nothing on the host. A variant
    of None is always eager.
    """

    def __init__(self, device: torch.device) -> None:
        self.on_cuda = device.type == "cuda"
        self.compiled: CompiledUpdates | None = None
        self.graphs: CudaGraphs | None = None

    def run(self, update: UpdateFn, batch: Batch, clock: Clock, variant: Hashable) -> Update:
        fast = self.compiled or self.graphs
        if variant is None or fast is None:
            return update(batch, clock)
        return fast.run(update, batch, clock, variant)

    def end_round(self, clock: Clock) -> None:
        if self.compiled:
            self.compiled.end_round(clock)
