"""The Python values that an update reads. A trace holds them as constants, so they are watched.

An attribute or a global counts as read if any function that ran during the trace names it.
"""

import copy
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.accel.tracing import Untraceable
from rl_train.core.schedule import Clock

# The shipped learners read it only for the branches that their variants name.
COUNTER = "updates"
MODE = "training"  # networks set it themselves on each call
SCALARS = (bool, int, float, str, type(None), np.number, np.bool_)
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
LIBRARIES = {"rl_train", "torch", "pydantic", *sys.stdlib_module_names}
TRACER = {"rl_train.accel.tracing", "rl_train.accel.recording", __name__}
LEAVES_TORCH = {"numpy", "tolist", "data_ptr"}  # methods that a trace cannot see

Reading = tuple[str, Callable[[Any], Any], Any, Any]  # name, get, key, and get(key) when traced


def captured(function: Any) -> dict[str, Any]:
    """What a method or a closure brings along. Closures of one function may differ in it."""
    if isinstance(function, MethodType):
        return {"self": function.__self__, **captured(function.__func__)}
    if not isinstance(function, FunctionType):
        return {"self": function}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {name: cell.cell_contents for name, cell in cells}
    return {**found, "defaults": function.__defaults__} if function.__defaults__ else found


class PythonState:
    def __init__(self, update: Any) -> None:
        self.roots = captured(update)
        self.readings: list[Reading] = []
        self._names = {"_modules", "_parameters", "_buffers"}
        self._globals: list[tuple[dict[str, Any], str]] = []
        self._codes: set[CodeType] = set()
        self._backup = _Backup()
        self._seen: set[int] = set()

    def holds(self, update: Any) -> bool:
        """Whether all is as it was when traced."""
        for _, get, key, value in self.readings:
            if (now := get(key)) is not value and not _equal(now, value):
                return False
        roots = captured(update)
        return roots.keys() == self.roots.keys() and all(
            roots[name] is value or _equal(roots[name], value) for name, value in self.roots.items()
        )

    def scalars(self) -> list[tuple[str, Any]]:
        """The values that mean the same in another process."""
        found = [*self.roots.items(), *((name, value) for name, _, _, value in self.readings)]
        return [(name, value) for name, value in found if name and isinstance(value, SCALARS)]

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Notes what the block reads, and takes back what it writes."""
        self._backup.add(self.roots)
        profiler: Any = sys.getprofile()
        sys.setprofile(self._on_event)
        try:
            yield
        finally:
            sys.setprofile(None)
            if hasattr(profiler, "enable"):  # cProfile
                profiler.enable()
            else:
                sys.setprofile(profiler)
            changed = self._backup.restore()
            self._backup = _Backup()
        if changed:
            raise Untraceable(f"it changes {changed[0]}, which is no tensor operation")
        for name, value in self.roots.items():
            self._follow(name, value)
        for space, name in self._globals:
            self._read(name, space.get, name)

    def _on_event(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call":
            is_method = isinstance(getattr(called, "__self__", None), Tensor)
            if is_method and called.__name__ in LEAVES_TORCH:
                raise Untraceable(f"it calls a tensor's {called.__name__}()")
        elif event == "call" and (code := frame.f_code) not in self._codes:
            self._codes.add(code)
            module = frame.f_globals.get("__name__") or ""
            if _is_users(module):
                self._names.update(code.co_names, (c for c in code.co_consts if type(c) is str))
                named = [name for name in code.co_names if name in frame.f_globals]
                self._globals += [(frame.f_globals, name) for name in named]
                self._backup.add_globals(frame.f_globals, named)
            elif module.startswith(("rl_train.", "torch.nn.modules.")) and module not in TRACER:
                self._names.update(set(code.co_names) - {COUNTER})

    def _read(self, name: str, get: Callable[[Any], Any], key: Any) -> None:
        self.readings.append((name, get, key, value := get(key)))
        self._follow(name, value)

    def _follow(self, name: str, value: Any) -> None:
        if isinstance(value, SCALARS) or id(value) in self._seen:
            return
        self._seen.add(id(value))
        owner = getattr(value, "__self__", None) if callable(value) else None
        if isinstance(value, (np.ndarray, Iterator, *GENERATORS)) or isinstance(owner, GENERATORS):
            raise Untraceable(f"it reads {name}, which may change outside torch")
        if sys.modules["time"] in (_module(value), _module(owner)):
            raise Untraceable("it reads the time")
        if isinstance(value, Tensor):
            self._read("", Tensor.data_ptr, value)
            self._read(f"{name}.requires_grad", Tensor.requires_grad.__get__, value)  # type: ignore[attr-defined]
        elif isinstance(value, dict | list | tuple | deque):
            if not isinstance(value, tuple):
                self._read(f"len({name})", len, value)
            for key in value if isinstance(value, dict) else range(len(value)):
                self._read(name, value.get if isinstance(value, dict) else value.__getitem__, key)
        elif isinstance(value, FunctionType | MethodType | partial):
            for inner in _carried(value):
                self._follow(name, inner)
            for cell in getattr(value, "__closure__", None) or ():
                self._read(name, lambda cell: cell.cell_contents, cell)
        elif not isinstance(value, BuiltinMethodType):
            self._follow_attributes(value)

    def _follow_attributes(self, value: Any) -> None:
        if isinstance(value, ModuleType):
            if not (_is_users(value.__name__) or value.__name__ == "random"):
                return
        elif isinstance(value, type):
            if not _is_users(value.__module__):
                return
            for base in value.__bases__:
                self._follow("", base)
        else:
            self._follow("", type(value))
        space = getattr(value, "__dict__", {})
        names = self._names - {MODE} if isinstance(value, nn.Module) else self._names
        for name in sorted(names):
            if name in space or isinstance(getattr(type(value), name, ...), SCALARS):
                self._read(name, space.get, name)
            elif name in getattr(type(value), "__slots__", ()) and hasattr(value, name):
                self._read(name, partial(getattr, value), name)


class _Backup:
    """Shallow copies of all that can be reached from some objects."""

    def __init__(self) -> None:
        self.containers: list[tuple[str, Any, Any]] = []
        self.tensors: list[tuple[str, Tensor, Tensor, Tensor | None]] = []
        self.generators: list[tuple[np.random.BitGenerator, Any]] = []
        self.seen: dict[int, Any] = {}

    def add_globals(self, space: dict[str, Any], names: list[str]) -> None:
        if id(space) not in self.seen:
            self.seen[id(space)] = space
            self.containers.append(("a global", space, dict(space)))
        self.add({name: space[name] for name in names})

    def add(self, named: dict[str, Any]) -> None:
        waiting = list(named.items())
        while waiting:
            name, value = waiting.pop()
            if isinstance(value, (*SCALARS, type, ModuleType, Clock)) or id(value) in self.seen:
                continue
            self.seen[id(value)] = value
            if isinstance(value, Tensor):
                with torch._C._DisableTorchDispatch():
                    self.tensors.append((name, value, value.data, _grad(value)))
            elif isinstance(value, np.random.Generator):
                self.generators.append((value.bit_generator, value.bit_generator.state))
            elif isinstance(value, dict):
                self.containers.append((name, value, dict(value)))
                waiting += [(str(key), item) for key, item in value.items()]
            elif isinstance(value, list | tuple | deque):
                self.containers.append((name, value, copy.copy(value)))
                waiting += [(name, item) for item in value]
            elif isinstance(value, FunctionType | MethodType | partial):
                waiting += [(name, inner) for inner in _carried(value)]
            elif hasattr(value, "__dict__"):
                waiting.append((name, vars(value)))

    def restore(self) -> list[str]:
        """Returns the names of what had changed."""
        changed = []
        for generator, state in self.generators:
            generator.state = state
        for name, tensor, data, grad in self.tensors:
            if tensor.data_ptr() != data.data_ptr() or _grad(tensor) is not grad:
                changed.append(f"the .data or .grad of {name}")
                tensor.data, tensor.grad = data, grad
        for name, now, before in self.containers:
            if isinstance(now, dict):
                keys = [
                    key for key in now | before if now.get(key, ...) is not before.get(key, ...)
                ]
                changed += [str(key) for key in keys if key not in (MODE, "__warningregistry__")]
                for key in keys:
                    if key in before:
                        now[key] = before[key]
                    else:
                        del now[key]
            elif list(map(id, now)) != list(map(id, before)):
                changed.append(name)
                now.clear()
                now.extend(before)
        return changed


def _carried(function: Any) -> list[Any]:
    if isinstance(function, partial):
        return [function.func, function.args, function.keywords]
    try:
        return list(captured(function).values())
    except ValueError:  # a variable that its closure has not set yet
        return []


def _is_users(module: str) -> bool:
    return module.partition(".")[0] not in LIBRARIES


def _module(value: Any) -> ModuleType | None:
    return value if isinstance(value, ModuleType) else None


def _grad(tensor: Tensor) -> Tensor | None:
    return tensor.grad if tensor.is_leaf else None


def _equal(a: Any, b: Any) -> bool:
    return isinstance(a, SCALARS) and type(a) is type(b) and bool(a == b)
