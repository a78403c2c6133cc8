"""Settings that name a class or a function, in Hydra's `_target_` form.

Settings may come from someone else's run folder, so a target is judged before it is called. It is
what its place calls for, or the user's own code: never just any function of a library.
"""

import inspect
import sys
import sysconfig
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from operator import truediv
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator

from rl_train.core.errors import InputError, describe
from rl_train.core.secrets import revealed
from rl_train.storage.folder import SAVED_CONFIG

TARGET = "_target_"
# For each setting: what it calls for, in words and as base classes.
PLACES = {
    "env.wrappers": ("a Gymnasium wrapper", "gymnasium:Env", "gymnasium.vector:VectorEnv"),
    "callbacks": ("a Callback", "rl_train.training.callbacks:Callback"),
}
# An argument may be made by these, which compute a value and touch nothing.
VALUES = (
    "pathlib.Path",
    *(f"numpy.{name}" for name in ("array", "dtype", "full", "ones", "zeros")),
)
VALUE_MODULES = ("gymnasium.spaces.", "torch.nn.modules.")
_LIBRARIES = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


def _require_path(item: Any) -> Any:
    path = item.get(TARGET) if isinstance(item, dict) else item
    if not (isinstance(path, str) and {".", ":"} & set(path)):
        raise ValueError("each item is an import path, or {_target_:my.Class,key:value}")
    return item


Target = Annotated[str | dict[str, Any], BeforeValidator(_require_path)]


def path_of(target: Target) -> str:
    return target if isinstance(target, str) else target[TARGET]


def require_importable(path: str) -> None:
    """Importing runs code. Python itself has no task or wrapper, and a run may bring none."""
    names = path.replace(":", ".").split(".")
    if names[0] in sys.stdlib_module_names or "__main__" in names[1:]:
        raise InputError(f"{path} is a program or a part of Python, which settings may not name.")
    packages = [] if names[0] == "rl_train" else list(accumulate(map(Path, names), truediv))
    if any((root / one / SAVED_CONFIG).is_file() for root in sys.path for one in packages):
        raise InputError(f"{path} lies inside a run folder, which settings may not name.")


def instantiate(target: Target, setting: str, *arguments: Any) -> Any:
    """Calls it with `arguments` and its own keywords, which may be targets too."""
    wanted, *bases = PLACES[setting]

    def fits(maker: Any) -> bool:
        if inspect.isclass(maker):
            return issubclass(maker, tuple(map(resolve_name, bases)))
        return bool(arguments) and inspect.isfunction(maker) and _takes_an_env(maker)

    return _build(revealed(target), setting, wanted, fits, arguments)


def _build(
    target: Target,
    setting: str,
    wanted: str,
    fits: Callable[[Any], bool],
    arguments: tuple[Any, ...] = (),
) -> Any:
    path = str(path_of(target))
    keywords = {} if isinstance(target, str) else {k: v for k, v in target.items() if k != TARGET}
    try:
        is_value = path in VALUES and not arguments
        if not is_value:
            require_importable(path)
        maker = resolve_name(path)
        if not (is_value or _is_own(maker) or fits(maker)):
            raise InputError(f"it is neither {wanted} nor code of your own.")
    except Exception as error:
        raise InputError(f"{setting}: cannot make {path}: {describe(error)}") from error
    for key, value in keywords.items():
        if isinstance(value, dict) and TARGET in value:
            what = f"what {path} takes as `{key}`"
            keywords[key] = _build(value, setting, what, partial(_fits_argument, maker, key))
    try:
        return maker(*arguments, **keywords)
    except Exception as error:
        raise InputError(f"{setting}: cannot make {path}: {describe(error)}") from error


def _is_own(maker: Any) -> bool:
    """Whether it is defined outside Python, its installed packages and rl-train."""
    while isinstance(maker, partial):
        maker = maker.func
    if not (inspect.isclass(maker) or inspect.isfunction(maker)):
        return False
    if (file := getattr(sys.modules.get(maker.__module__), "__file__", None)) is None:
        return maker.__module__ == "__main__"  # a notebook
    path = Path(file).resolve()
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (is_installed or any(map(path.is_relative_to, _LIBRARIES)))


def _takes_an_env(function: Any) -> bool:
    return next(iter(inspect.signature(function).parameters), None) == "env"


def _fits_argument(parent: Any, key: str, maker: Any) -> bool:
    """A space, a layer, or a class of the kind that the parameter declares."""
    if not inspect.isclass(maker):
        return False
    if maker.__module__.startswith(VALUE_MODULES):
        return True
    try:
        declared = inspect.signature(parent, eval_str=True).parameters[key].annotation
    except (KeyError, NameError, ValueError):
        return False
    kinds = [kind for kind in (declared, *get_args(declared)) if kind is not object]
    return any(kind in maker.__mro__ for kind in kinds)
