"""Lets Gymnasium-Robotics run on MuJoCo 3.12 and later, whoever imports it.

Four of its helpers assert that a joint's type, a NumPy integer, is among MuJoCo's enums, which
these versions deny. They are replaced by MuJoCo's own access by name.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

HELPERS = "gymnasium_robotics.utils.mujoco_utils"


def mend_robotics() -> None:
    """Now, or once it is imported: importing it here would take time, and choose an OpenGL."""
    if HELPERS in sys.modules:
        _mend(sys.modules[HELPERS])
    else:
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == HELPERS else None
        if spec is not None and spec.origin is not None:
            spec.loader = _MendingLoader(name, spec.origin)
        return spec


class _MendingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _mend(module)


def _mend(helpers: ModuleType) -> None:
    for field in ("qpos", "qvel"):

        def get(model: Any, data: Any, name: str, field: str = field) -> Any:
            return getattr(data.joint(name), field).copy()

        def put(model: Any, data: Any, name: str, value: Any, field: str = field) -> None:
            getattr(data.joint(name), field)[:] = value

        vars(helpers).update({f"get_joint_{field}": get, f"set_joint_{field}": put})
