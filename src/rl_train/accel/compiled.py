"""Running updates on the CPU as compiled functions, one for each variant."""

import hashlib
import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import torch

from rl_train.accel import code_cache
from rl_train.accel.python_state import PythonState
from rl_train.accel.recording import Recording, call_key, name_of
from rl_train.accel.tracing import Untraceable
from rl_train.core.protocols import Batch, Update, UpdateFn
from rl_train.core.schedule import Clock

# Each may cost a compile. One change of a number, such as a drop in the learning rate, is allowed.
MAX_TRACES_OF_A_VARIANT = 2
MAX_VARIANTS = 12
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


class _GuardedCall(CompiledCall):
    def __init__(self, name: str, update: UpdateFn, batch: Batch, clock: Clock) -> None:
        self.name, self.python = name, PythonState(update)
        super().__init__(update, batch, clock, self.python.watching())


class CompiledUpdates:
    """Compiled and eager code round differently, so which of them runs depends only on `history`.

    It lists, for each variant, the Python states in which it was traced. Checkpoints hold it.
    A variant is eager for the round in which it first comes, and compiles as that round ends. There
    the run can stop without waiting for the compiler, and still resume exactly.
    """

    def __init__(self, name: str, history: dict[str, list[str]], compares: bool = False) -> None:
        self.name, self.history, self.compares = name, history, compares
        self.traces: dict[Hashable, list[_GuardedCall]] = {}  # empty where the variant is eager
        self.new: dict[Hashable, _GuardedCall] = {}  # in this round
        self.reasons: set[str] = set()

    @property
    def has_failed(self) -> bool:
        return bool(self.history) and all(states == [EAGER] for states in self.history.values())

    def run(self, update: UpdateFn, batch: Batch, clock: Clock, variant: Hashable) -> Update:
        key = call_key(update, batch, variant)
        if key in self.new or self.traces.get(key) == []:
            return update(batch, clock)
        trace = next((t for t in self.traces.get(key, ()) if t.python.holds(update)), None)
        name = trace.name if trace else _name(update, batch, variant)
        with self._eager_on_failure(key, name):
            trace = trace or self._trace(key, name, update, batch, clock)
            if key not in self.new:
                if self.compares:
                    trace.compare_now_and_then(update, batch, clock)
                trace.compile()
                return trace(batch, clock)
        return update(batch, clock)

    def end_round(self, clock: Clock) -> None:
        new, self.new = self.new, {}
        for key, trace in new.items() if clock.steps < clock.budget else ():
            with self._eager_on_failure(key, trace.name):
                trace.compile()

    def _trace(
        self, key: Hashable, name: str, update: UpdateFn, batch: Batch, clock: Clock
    ) -> _GuardedCall:
        is_new = name not in self.history
        if is_new and len(self.history) >= MAX_VARIANTS:
            raise Untraceable(f"it has over {MAX_VARIANTS} variants or batch sizes")
        states, earlier = self.history.setdefault(name, []), self.traces.get(key, [])
        if states == [EAGER]:
            raise Untraceable("it did so before the run was resumed")
        trace = _GuardedCall(name, update, batch, clock)
        scalars = trace.python.scalars()
        if (state := _digest(scalars)) not in states:
            if len(states) == MAX_TRACES_OF_A_VARIANT:
                before = earlier[0].python.scalars() if earlier else scalars
                changed = (new[0] for new, old in zip(scalars, before, strict=False) if new != old)
                raise Untraceable(f"it reads {next(changed, 'a number')}, which keeps changing")
            states.append(state)
        self.traces[key] = [trace, *earlier][:MAX_TRACES_OF_A_VARIANT]
        if is_new:
            self.new[key] = trace
        return trace

    @contextmanager
    def _eager_on_failure(self, key: Hashable, name: str) -> Iterator[None]:
        try:
            yield
        except code_cache.Abandoned:
            pass  # the run is about to stop
        except Untraceable as reason:
            log.debug("The update was not compiled.", exc_info=True)
            if (text := str(reason).rstrip(".")) not in self.reasons:
                self.reasons.add(text)
                log.warning("The %s update runs eagerly, because %s.", self.name, text)
            if name in self.history:
                self.history[name], self.traces[key] = [EAGER], []


def _name(update: UpdateFn, batch: Batch, variant: Hashable) -> str:
    return _digest((name_of(update), variant, sorted((k, v.shape) for k, v in batch.items())))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
