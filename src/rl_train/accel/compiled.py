"""Running updates on the CPU as compiled functions, one for each variant."""

import hashlib
import logging
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager

import torch

from rl_train.accel import code_cache
from rl_train.accel.recording import Recording, call_key, name_of
from rl_train.accel.tracing import Untraceable
from rl_train.core.protocols import Batch, Update, UpdateFn
from rl_train.core.schedule import Clock

MAX_VARIANTS = 12  # each costs a compile
EAGER = "eager"

log = logging.getLogger(__name__)


class CompiledCall(Recording):
    function: code_cache.Function | None = None

    def compile(self) -> None:
        self.function = self.function or code_cache.function_for(self.graph)

    def __call__(self, batch: Batch, clock: Clock) -> Update:
        assert self.function is not None
        self.clock.follow(clock)
        given = batch | self.times
        columns = [given[name].contiguous() for name in self.columns]
        outputs = self.function([*columns, *self.state, *(draw() for draw in self.draws)])
        torch.autograd.graph.increment_version(self.weights)  # as an eager write does
        metrics = dict(zip(self.metrics, outputs, strict=False))
        write_back = dict(zip(self.write_back, outputs[len(metrics) :], strict=True))
        return Update({**self.constants, **metrics}, write_back)


class CompiledUpdates:
    """Compiled and eager code round differently, so which of them runs depends only on `history`.

    It names the variants that have been traced, and ends in `EAGER` if compiling was given up.
    Checkpoints hold it. A variant is eager for the round in which it first comes, and compiles as
    that round ends. There the run can stop without waiting for the compiler, and resume exactly.

    Every variant is eager until a round ends with `is_due`, which must read counts alone. The
    compiler works in the meantime.
    """

    def __init__(
        self,
        name: str,
        history: Iterable[str] = (),
        compares: bool = False,
        is_due: Callable[[], bool] = lambda: True,
    ) -> None:
        self.name, self.history, self.compares = name, list(history), compares
        self.calls: dict[Hashable, CompiledCall] = {}
        self.new: set[Hashable] = set()  # in this round
        self.is_due = is_due
        self.has_switched: bool | None = None  # unknown until a resumed run has its counts
        self.prefetches: list[code_cache.Prefetch] = []

    @property
    def has_failed(self) -> bool:
        return EAGER in self.history

    def run(self, update: UpdateFn, batch: Batch, clock: Clock, variant: Hashable) -> Update:
        if self.has_failed:
            return update(batch, clock)
        if self.has_switched is None:
            self.has_switched = self.is_due()
        key = call_key(update, batch, variant)
        with self._eager_on_failure():
            if key not in self.calls:
                self._trace(key, _name(update, batch, variant), update, batch, clock)
            if (call := self.calls.get(key)) and self.has_switched and key not in self.new:
                if self.compares:
                    call.compare_now_and_then(update, batch, clock)
                call.compile()
                return call(batch, clock)
        return update(batch, clock)

    def end_round(self, clock: Clock) -> None:
        self.new, self.has_switched = set(), self.is_due()
        if self.has_switched and clock.steps < clock.budget and not self.has_failed:
            with self._eager_on_failure():
                for call in self.calls.values():
                    call.compile()

    def close(self) -> None:
        for prefetch in self.prefetches:
            prefetch.close()

    def _trace(
        self, key: Hashable, name: str, update: UpdateFn, batch: Batch, clock: Clock
    ) -> None:
        is_new = name not in self.history
        if is_new and len(self.history) >= MAX_VARIANTS:
            return
        self.calls[key] = CompiledCall(update, batch, clock)
        if not self.has_switched:
            self.prefetches.append(code_cache.Prefetch(self.calls[key].graph))
            self.prefetches[-1].start()
        if is_new:
            self.new.add(key)
            self.history.append(name)
            if len(self.history) == MAX_VARIANTS:
                log.warning("Further variants or batch sizes of %s will run eagerly.", self.name)

    @contextmanager
    def _eager_on_failure(self) -> Iterator[None]:
        try:
            yield
        except code_cache.Abandoned:
            pass  # the run is about to stop
        except Untraceable as reason:
            log.debug("The update was not compiled.", exc_info=True)
            text = str(reason).rstrip(".")
            log.warning("The %s update runs eagerly, because %s.", self.name, text)
            self.history.append(EAGER)


def _name(update: UpdateFn, batch: Batch, variant: Hashable) -> str:
    """The same in any process."""
    facts = name_of(update), variant, sorted((k, v.shape) for k, v in batch.items())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
