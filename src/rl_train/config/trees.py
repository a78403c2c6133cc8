"""Nested dictionaries of settings, and their dotted names.

OmegaConf is imported where it is used: that is slow, and --help does without.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from rl_train.core.errors import InputError

# Settings that hold a mapping whose keys the user chooses.
FREE_FORM = frozenset({"kwargs", "sbatch", "params", "decoders"})


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def overlay(*trees: Mapping[str, Any]) -> Any:
    """One tree, in which each of `trees` beats those before it. Nothing is resolved."""
    from omegaconf import OmegaConf

    try:
        return OmegaConf.to_container(OmegaConf.merge({}, *map(dict, trees)))
    except TypeError as error:
        raise InputError("A list and a mapping cannot take each other's place.") from error


def without(tree: Mapping[str, Any], keys: Container[str], prefix: str = "") -> dict[str, Any]:
    return {
        key: without(value, keys, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in tree.items()
        if f"{prefix}{key}" not in keys
    }


def nested(tree: Mapping[str, Any]) -> Any:
    """`algo.lr: 0.1` becomes `algo: {lr: 0.1}`."""
    from omegaconf import OmegaConf

    inner = {key: nested(one) if _is_section(key, one) else one for key, one in tree.items()}
    if not any("." in str(key) for key in inner):  # most have none, and OmegaConf is slow
        return inner
    config = OmegaConf.create()
    for key, value in inner.items():
        OmegaConf.update(config, str(key), value)
    return OmegaConf.to_container(config)


def _is_section(key: Any, value: Any) -> bool:
    return isinstance(value, dict) and FREE_FORM.isdisjoint(str(key).split("."))
