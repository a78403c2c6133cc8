"""The entries of `info` that `env.log_info` names. Nested ones are called `outer/inner`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from rl_train.envs.contract import BrokenContract, number


def measures(info: Mapping[str, Any], patterns: Sequence[str]) -> Iterator[tuple[str, float]]:
    """An entry that is named in full must be a number. A pattern or a parent skips what is not."""
    patterns = tuple(patterns)
    for name, value in _leaves(info):
        if name in patterns:
            yield name, number(f'info["{name}"]', value)
        elif is_chosen(name, patterns) and not isinstance(value, str):
            with suppress(BrokenContract):
                yield name, number(name, value)


def unmatched(patterns: Sequence[str], infos: Sequence[Mapping[str, Any]]) -> list[str]:
    names = {name for info in infos for name, _ in _leaves(info)}
    return [one for one in patterns if not any(is_chosen(name, (one,)) for name in names)]


def _leaves(info: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in info.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}/")
        else:
            yield f"{prefix}{key}", value


@lru_cache(maxsize=4096)
def is_chosen(name: str, patterns: tuple[str, ...]) -> bool:
    spellings = name, name.replace("/", ".")
    return name in patterns or any(
        fnmatchcase(spelled, pattern + below)
        for pattern in patterns
        for spelled, below in zip(spellings * 2, ("", "", "/*", ".*"), strict=True)
    )
