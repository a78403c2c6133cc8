"""Compiling a function of tensors that draws nothing and changes nothing, such as a rollout."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from rl_train.core.protocols import Batch
from rl_train.ops import code_cache
from rl_train.ops.tracing import Tracer, Untraceable

TensorFunction = Callable[[Batch], Tensor]

log = logging.getLogger(__name__)


class CompiledFunction:
    """Compiles at the first call. Later ones must have the same function, shapes and weights.

    The weights may change in place. Off the CPU, the function runs as it is.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.compiled: TensorFunction | None = None
        self.failed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, (self.name,)  # a copy must not read the original's weights

    def __call__(self, function: TensorFunction, given: Batch) -> Tensor:
        if self.compiled is None and not self.failed and next(iter(given.values())).is_cpu:
            try:
                self.compiled = _compile(function, given)
            except Untraceable as reason:
                log.warning("The %s runs eagerly, because %s.", self.name, reason)
                self.failed = True
        return (self.compiled or function)(given)


def _compile(function: TensorFunction, given: Batch) -> TensorFunction:
    if reason := code_cache.why_unavailable():
        raise Untraceable(reason)
    own = {name: x.clone(memory_format=torch.contiguous_format) for name, x in given.items()}
    with Tracer(own) as tracer:
        result = function(own)
    run = code_cache.function_for(tracer.graph([result]))
    names, weights = list(tracer.columns), [tensor for _, tensor in tracer.state]
    return lambda given: run([*(given[name].contiguous() for name in names), *weights])[0]
