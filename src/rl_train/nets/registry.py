"""The classes that a policy file may name. A file chooses among these, and imports nothing."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar, overload

from torch import nn

from rl_train.core.errors import InputError, describe
from rl_train.storage.targets import require_importable

ClassT = TypeVar("ClassT", bound=type[nn.Module])

# A kind's name and layout are part of the file format.
SHIPPED = {
    "random": "rl_train.nets.policy:RandomPolicy",
    "deterministic": "rl_train.nets.actors:DeterministicActor",
    "squashed_gaussian": "rl_train.nets.actors:SquashedGaussianActor",
    "stochastic": "rl_train.nets.stochastic:StochasticActor",
    "action_values": "rl_train.nets.action_values:ActionValues",
    "embedding_actor": "rl_train.nets.embeddings:EmbeddingActor",
    "flow": "rl_train.algos.flow_bc.policy:FlowPolicy",
    "planner": "rl_train.models.planner:Planner",
    "latent_planner": "rl_train.algos.tdmpc2.planner:LatentPlanner",
    "policy_prior": "rl_train.nets.world_model:PolicyPrior",
    "muzero": "rl_train.nets.muzero:MuZeroPolicy",
}
_registered: dict[str, type[nn.Module]] = {}


class NotRegistered(InputError):
    """The module that registers a class has not been imported."""


@overload
def register_policy(cls: ClassT, /) -> ClassT: ...
@overload
def register_policy(name: str, /) -> Callable[[ClassT], ClassT]: ...
def register_policy(cls_or_name: Any, /) -> Any:
    """Lets policy files hold a network of your own, or your subclass of a shipped policy.

    Use it as `@register_policy`, or as `@register_policy("name")` so that files outlive a move of
    the class.
    """
    if isinstance(cls_or_name, str):
        return lambda cls: _register(cls, cls_or_name)
    return _register(cls_or_name, _import_path(cls_or_name))


def registered_class(name: str) -> Any:
    if name in SHIPPED:
        return resolve_name(SHIPPED[name])
    if name not in _registered:
        raise NotRegistered(
            f"The policy needs an unknown kind of network, {name!r}. Load its run folder, or first "
            "import the module that registers it (--import MODULE in a command)."
        )
    return _registered[name]


def registered_name(path: str) -> str:
    """The name in files of the class at an import path."""
    try:
        require_importable(path)
        cls = resolve_name(path)
    except Exception as error:
        raise InputError(f"Cannot import the network {path}: {describe(error)}") from error
    for name, known in _registered.items():
        if known is cls:
            return name
    raise InputError(
        f"{path} could not be loaded from a policy file. Put @register_policy, from "
        "rl_train.extend, above the class."
    )


def _register(cls: ClassT, name: str) -> ClassT:
    if not (isinstance(cls, type) and issubclass(cls, nn.Module)):
        raise InputError(f"register_policy takes a subclass of torch.nn.Module, not {cls!r}.")
    # The same class may be defined again, as a notebook's cell is.
    if name in SHIPPED or _import_path(_registered.get(name, cls)) != _import_path(cls):
        raise InputError(f"register_policy: the name {name!r} is taken. Choose another.")
    _registered[name] = cls
    if hasattr(cls, "greedy_step"):  # a whole policy, and not a network within one
        cls.kind = name  # type: ignore[attr-defined]
    return cls


def _import_path(cls: Any) -> str:
    return f"{cls.__module__}.{getattr(cls, '__qualname__', '')}"
