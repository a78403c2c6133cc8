"""One eager call of an update, recorded and taken back.

Compiled code and a CUDA graph both repeat the operations of one call, with every Python value as it
was then. They are right for as long as an eager call would run those very operations.
"""

from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor

from rl_train.accel.tracing import Tracer, Untraceable, WithinTorch
from rl_train.core.errors import describe
from rl_train.core.protocols import Batch, UpdateFn
from rl_train.core.schedule import Clock

CLOCK = {"steps": torch.int64, "rounds": torch.int64, "progress": torch.float32}
# A prime, so that comparisons do not keep to one phase of an update's own period.
COMPARE_EVERY = 251


class TensorClock(Clock):
    """Its readings are tensors, since a graph would freeze Python numbers."""

    def __init__(self, device: torch.device) -> None:
        self.readings = {k: torch.zeros((), dtype=kind, device=device) for k, kind in CLOCK.items()}
        self.shown: tuple[int, int, int] | None = None

    def follow(self, clock: Clock) -> None:
        if self.shown != (now := (clock.steps, clock.rounds, clock.budget)):
            self.shown, self.budget = now, clock.budget
            for name, reading in self.readings.items():
                reading.fill_(getattr(clock, name))

    @property
    def steps(self) -> Any:  # type: ignore[override]
        return self.readings["steps"]

    @property
    def rounds(self) -> Any:  # type: ignore[override]
        return self.readings["rounds"]

    @property
    def progress(self) -> Any:
        return self.readings["progress"]


class Recording:
    def __init__(self, update: UpdateFn, batch: Batch, clock: Clock) -> None:
        given, self.calls = own_copy(batch), 0
        device = next((column.device for column in batch.values()), torch.device("cpu"))
        self.clock = TensorClock(device)
        self.clock.follow(clock)
        self.times = {f"clock.{name}": time for name, time in self.clock.readings.items()}
        tracer = Tracer({**given, **self.times})
        gpus = [device] if device.type == "cuda" else []
        try:
            with torch.random.fork_rng(gpus), WithinTorch(), tracer:
                result = update(given, self.clock)
        except Exception as error:  # if the fault is the update's own, it recurs eagerly
            raise Untraceable(f"tracing it raised {describe(error)}") from error
        finally:
            tracer.undo()
        parts = result.metrics, result.write_back
        self.constants = {k: v for k, v in result.metrics.items() if not isinstance(v, Tensor)}
        self.metrics, self.write_back = (
            [name for name, value in part.items() if isinstance(value, Tensor)] for part in parts
        )
        outputs = [value for part in parts for value in part.values() if isinstance(value, Tensor)]
        self.graph = tracer.graph(outputs)
        self.columns, self.weights = list(tracer.columns), list(tracer.weights.values())
        self.state = [tensor for _, tensor in tracer.state]
        self.draws = [draw for _, draw in tracer.draws]

    def compare_now_and_then(self, update: UpdateFn, batch: Batch, clock: Clock) -> None:
        """Before each repeat. Raises `Untraceable` if an eager call would do anything else."""
        self.calls += 1
        is_early = self.calls < COMPARE_EVERY and self.calls.bit_count() == 1
        if not (is_early or self.calls % COMPARE_EVERY == 0):
            return
        eager = Recording(update, batch, clock)
        if eager._text() != self._text() or not all(map(_same, eager.state, self.state)):
            raise Untraceable(
                "an eager call now differs from the recorded one: it reads a Python value that "
                f"changes, and up to {min(self.calls, COMPARE_EVERY)} calls used the old one"
            )

    def _text(self) -> str:
        names = self.columns, self.metrics, self.write_back
        return repr((self.graph, self.draws, names, self.constants))


def call_key(update: UpdateFn, batch: Batch, variant: Hashable) -> Hashable:
    """Calls can share a graph only if this is equal."""
    layout = ((name, column.shape, column.dtype) for name, column in batch.items())
    return name_of(update), variant, *layout


def name_of(update: UpdateFn) -> str:
    return getattr(update, "__qualname__", type(update).__name__)


def own_copy(batch: Batch) -> Batch:
    # One memory layout for every call, so that all round alike.
    return {k: v.clone(memory_format=torch.contiguous_format) for k, v in batch.items()}


def _same(a: Tensor, b: Tensor) -> bool:
    """Each call makes its own tensor for a literal, such as `torch.tensor(0.5)`."""
    return a.data_ptr() == b.data_ptr() or torch.equal(a, b)
