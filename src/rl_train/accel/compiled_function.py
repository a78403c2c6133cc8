"""Compiling a function of tensors, such as a model's rollout."""

import logging
from collections.abc import Callable, Hashable
from typing import Any

from torch import Tensor

from rl_train.accel import code_cache
from rl_train.accel.compiled import CompiledCall
from rl_train.accel.recording import call_key
from rl_train.accel.tracing import Untraceable
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock

NO_CLOCK = Clock(1)

log = logging.getLogger(__name__)


class CompiledFunction:
    """Compiles at the first call of each shape. Off the CPU, the function runs as it is.

    Its weights may change in place. It is compared with the eager function now and then.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.compiled: dict[Hashable, CompiledCall] | None = {}  # None once that has failed

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, (self.name,)  # a copy must not read the original's weights

    def __call__(self, function: Callable[[Batch], Tensor], given: Batch) -> Tensor:
        if self.compiled is None or not next(iter(given.values())).is_cpu:
            return function(given)

        def update(batch: Batch, clock: Clock) -> Update:
            return Update({"result": function(batch)})

        try:
            if (key := call_key(update, given, None)) in self.compiled:
                self.compiled[key].compare_now_and_then(update, given, NO_CLOCK)
            elif reason := code_cache.why_unavailable():
                raise Untraceable(reason)
            else:
                self.compiled[key] = CompiledCall(update, given, NO_CLOCK)
            self.compiled[key].compile()
            return self.compiled[key](given, NO_CLOCK).metrics["result"]
        except code_cache.Abandoned:
            pass  # the run is about to stop
        except Untraceable as reason:
            log.warning("The %s runs eagerly, because %s.", self.name, reason)
            self.compiled = None
        return function(given)
