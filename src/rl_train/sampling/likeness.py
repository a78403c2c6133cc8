"""Whether a worker has the learner's task. It imports afresh, so it knows no change to a module."""

import sys
import sysconfig
import zlib
from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from dataclasses import is_dataclass
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from rl_train.envs.config import EnvConfig
from rl_train.envs.layers import AnyEnv, layers
from rl_train.envs.stock import make_stock_env
from rl_train.envs.task import Task

MAX_DEPTH = 4
INSTALLED = {"site-packages", "dist-packages"}
OURS_AND_PYTHONS = f"{Path(__file__).parents[1]}/", f"{sysconfig.get_path('stdlib')}/"
PLAIN = bool, int, float, complex, str, bytes, Path, np.generic, type(None)


class Likeness(NamedTuple):
    """A task as a new process finds it."""

    fingerprint: str
    own_modules: set[str]
    values: dict[tuple[str, str], int]  # checksums, by module and name

    @classmethod
    def of(cls, settings: EnvConfig, seed: int, stored: dict[str, Any] | None) -> "Likeness":
        with closing(make_stock_env(settings)) as env:
            modules = (own := own_modules()) | _defining_modules(env)
            before = _values(modules, env)
        with closing(Task(settings, seed, stored=stored)) as task:
            # What the task itself changes, such as a count of its steps, is no setting.
            steady = before.items() & _values(modules, task.spare.env).items()
            return cls(task.fingerprint(), own, dict(steady))

    def changed(self, task: Task) -> list[str]:
        """The names that have other values in this process."""
        here = _values({module for module, _ in self.values}, task.spare.env)
        return sorted(".".join(key) for key, v in self.values.items() if here.get(key, v) != v)


def own_modules() -> set[str]:
    """The user's code that this process has run: all that is not installed, a script included."""
    loaded = sys.modules.copy().items()
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in loaded}
    installed = {name for name, file in files.items() if _is_installed(file)}
    return {
        name
        for name, file in files.items()
        if (file or name == "__main__") and not installed & {name, name.partition(".")[0]}
    } - {"sitecustomize", "usercustomize", "__mp_main__"}


def _is_installed(file: object) -> bool:
    if not isinstance(file, str):
        return False
    *folders, name = file.split("/")
    return file.startswith(OURS_AND_PYTHONS) or name == "rl-train" or bool(INSTALLED & {*folders})


def _defining_modules(env: AnyEnv) -> set[str]:
    modules = {kind.__module__ for layer in layers(env) for kind in type(layer).__mro__}
    return modules - sys.stdlib_module_names


def _values(modules: Iterable[str], env: AnyEnv) -> dict[tuple[str, str], int]:
    found = {("gymnasium.register", "kwargs"): env.spec and env.spec.kwargs}
    for module in sys.modules.keys() & modules:
        for name, value in _attributes(sys.modules[module]).items():
            found[module, name] = value
            if isinstance(value, type) and value.__module__ == module:
                found |= {(module, f"{name}.{key}"): v for key, v in _attributes(value).items()}
    return {key: zlib.crc32(ascii(_outline(v, MAX_DEPTH)).encode()) for key, v in found.items()}


def _attributes(owner: object) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if not name.startswith("__")}


def _outline(value: Any, depth: int) -> Any:
    """Equal for equal data in two processes. Of anything else, only its name."""
    if isinstance(value, PLAIN):
        return value
    if isinstance(value, type | FunctionType):
        return value.__module__, value.__qualname__
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, zlib.crc32(value.tobytes())
    if isinstance(value, Namespace | SimpleNamespace) or is_dataclass(value):
        value = getattr(value, "__dict__", {})
    if depth and isinstance(value, dict | set | frozenset):
        items = value.items() if isinstance(value, dict) else value
        return sorted(ascii(_outline(item, depth)) for item in items)
    if depth and isinstance(value, list | tuple):
        return [_outline(item, depth - 1) for item in value]
    return type(value).__qualname__
