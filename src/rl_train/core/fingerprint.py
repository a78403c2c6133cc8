"""Telling functions apart by their code and the values that it reads, alike in every process."""

import dis
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


def fingerprint(function: Any) -> str:
    home = getattr(getattr(function, "func", function), "__module__", None)
    return hashlib.sha256(ascii(_described(function, home, {})).encode()).hexdigest()[:8]


def _described(value: Any, home: str | None, seen: dict[int, Any]) -> Any:
    """Plain data. Classes, and the functions of modules other than `home`, count by name."""
    inner = partial(_described, home=home, seen=seen)
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, type | ModuleType):
        return getattr(value, "__module__", None), value.__name__
    if isinstance(value, CodeType):
        return [(step.opname, inner(step.argval)) for step in dis.get_instructions(value)]
    if isinstance(value, set | frozenset):
        return sorted(ascii(inner(item)) for item in value)
    if isinstance(value, tuple):
        return [inner(item) for item in value]
    if isinstance(value, MethodType):
        return inner((value.__func__, value.__self__))
    if not (isinstance(value, list | Mapping) or hasattr(value, "__dict__")):
        return repr(value).partition(" at 0x")[0]
    if id(value) in seen:  # values may refer to each other
        return None
    seen[id(value)] = value
    if isinstance(value, FunctionType):
        if value.__module__ != home and not value.__closure__:
            return value.__module__, value.__qualname__
        scope = dict(value.__globals__)
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                scope[name] = cell.cell_contents
        read = tuple(_values_read(value.__code__, scope))
        return inner((value.__code__, value.__defaults__, value.__kwdefaults__, read))
    if isinstance(value, partial):
        return inner((value.func, value.args, value.keywords))
    if isinstance(value, Mapping):
        return sorted(ascii(inner(item)) for item in value.items())
    return inner(tuple(value) if isinstance(value, list) else (type(value), vars(value)))


def _values_read(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """For `args.task` or `args["task"]`, that entry alone: `args` may hold the seed too."""
    steps = list(dis.get_instructions(code))
    for step, then, last in zip(steps, steps[1:], [*steps[2:], steps[-1]], strict=False):
        if isinstance(step.argval, CodeType):
            yield from _values_read(step.argval, scope)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in scope:
            value = scope[step.argval]
            entries: Mapping[Any, Any] = {}
            if then.opname in ("LOAD_ATTR", "LOAD_METHOD") and not isinstance(value, type):
                entries = getattr(value, "__dict__", {})
            elif last.opname == "BINARY_SUBSCR" and then.opname == "LOAD_CONST":
                entries = value if isinstance(value, Mapping) else {}
            yield entries.get(then.argval, value)
