"""Finding a user's own code among the objects that make up an update."""

import gc
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import gymnasium

PACKAGE = "rl_train"
LIBRARIES = {"torch", "numpy", "pydantic", *sys.stdlib_module_names}
# A task only supplies the data.
NOT_RUN = ModuleType, BuiltinFunctionType, gymnasium.Space, gymnasium.Env
METHODS = FunctionType, property, staticmethod, classmethod


def own_code(*roots: object) -> str | None:
    """The name of a class or function that `roots` reach and that this package does not ship."""
    waiting: list[Any] = list(reversed(roots))
    seen: dict[int, object] = {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen or issubclass(type(value), NOT_RUN):
            continue
        seen[id(value)] = value
        if isinstance(value, type):
            if _top(value.__module__) == PACKAGE:
                # Methods too, since a program may replace one. A named tuple's is made by `eval`.
                members = (item for name, item in vars(value).items() if name != "__new__")
                methods = (getattr(m, "__func__", m) for m in members if isinstance(m, METHODS))
                waiting += [*value.__bases__, *methods]
            elif _top(value.__module__) not in LIBRARIES or _extends_ours(value):
                return value.__qualname__
        elif isinstance(value, FunctionType):
            if _top(value.__globals__.get("__name__", "")) not in (PACKAGE, *LIBRARIES):
                return value.__code__.co_qualname
            waiting += value.__closure__ or ()
        else:
            waiting += [*gc.get_referents(value), type(value)]
    return None


def _extends_ours(cls: type) -> bool:
    return any(_top(base.__module__) == PACKAGE for base in cls.__mro__)


def _top(module: str) -> str:
    return module.partition(".")[0]
