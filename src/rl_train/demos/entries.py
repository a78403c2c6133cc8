"""Which of a dataset's entries stand for each entry of a task's observation."""

import logging
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.spec import Observations
from rl_train.demos.episode import SEEN, leaves

log = logging.getLogger(__name__)

ACTION, UNNAMED = "action", "observation"  # the second, of an observation that is no Dict
Matches = dict[str, list[str]]  # for each of the task's entries, the dataset's, to be joined


class Entry(NamedTuple):
    shape: tuple[int, ...]
    is_image: bool = False

    @classmethod
    def stored(cls, shape: Iterable[int], dtype: Any) -> "Entry":
        shape = tuple(shape)
        return cls(shape, len(shape) in (2, 3, 4) and dtype == np.uint8)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return f"{'camera ' * self.is_image}{'x'.join(map(str, self.shape)) or 1}"


def entry_name(leaf: str) -> str:
    """Of a key such as `observations/pixels/top`."""
    return _path(leaf).removeprefix(SEEN).removeprefix("/") or UNNAMED


def entries_of(obs: Observations) -> dict[str, Entry]:
    images = {_path(key) or UNNAMED for key in obs.images}
    parts = {entry_name(leaf): part for leaf, part in leaves(obs.space).items()}
    return {name: Entry(part.shape or (), name in images) for name, part in parts.items()}


def stated(demo_keys: Mapping[str, Any], prefix: str = "") -> Matches:
    """Of `env.demo_keys`, where a name with a dot in it arrives nested."""
    found: Matches = {}
    for name, value in demo_keys.items():
        if isinstance(value, Mapping):
            found |= stated(value, f"{prefix}{name}/")
        else:
            found[prefix + _path(name)] = [value] if isinstance(value, str) else list(value)
    return found


def called(name: str, offered: Collection[str]) -> str | None:
    """The one of `offered` that has this name, or ends in it."""
    endings = [one for one in offered if f"/{_path(one)}".endswith(f"/{_path(name)}")]
    return name if name in offered else endings[0] if len(endings) == 1 else None


def named(names: list[str], offered: Mapping[str, Entry], setting: str) -> list[str]:
    for name in names:
        if called(name, offered) is None:
            raise InputError(f"{setting} names {name}, and the dataset has {listed(offered)}")
    return [str(called(name, offered)) for name in names]


def joined(names: list[str], offered: Mapping[str, Entry]) -> Entry:
    if len(names) == 1:
        return offered[names[0]]
    if not names or any(offered[name].is_image for name in names):
        raise InputError(f"env.demo_keys has {names}; expected one camera, or vectors to join")
    return Entry((sum(offered[name].size for name in names),))


def match(wanted: Mapping[str, Entry], offered: Mapping[str, Entry], given: Matches) -> Matches:
    """`given`, and as many more as have one name on both sides, or else one size."""
    found = dict(given)

    def pair(alike: Callable[[str, str], bool]) -> list[tuple[str, str]]:
        used = {name for names in found.values() for name in names}
        left = [(a, b) for a in wanted if a not in found for b in offered if b not in used]
        pairs = [(a, b) for a, b in left if alike(a, b)]
        sure = [(a, b) for a, b in pairs if sum(a == c or b == d for c, d in pairs) == 1]
        found.update({a: [b] for a, b in sure})
        return sure

    pair(lambda a, b: _path(a) == _path(b))
    pair(lambda a, b: _path(a).rpartition("/")[2] == _path(b).rpartition("/")[2])
    by_size = pair(lambda a, b: fits(wanted[a], offered[b]) and wanted[a].size == offered[b].size)
    by_size += pair(lambda a, b: fits(wanted[a], offered[b]))
    if by_size and len(offered) > 1:
        log.warning("Matched by size: %s.", ", ".join(f"{b} as {a}" for a, b in by_size))
    return found


def fits(wanted: Entry, offered: Entry) -> bool:
    """A camera of any size does, since its frames are resized."""
    if wanted.is_image or offered.is_image:
        return wanted.is_image and offered.is_image
    return wanted.size == offered.size


def match_all(
    wanted: Mapping[str, Entry], columns: Mapping[str, Entry], observed: list[str], given: Matches
) -> Matches:
    """Only the `observed` columns are matched unasked."""
    given = {key: named(given[key], columns, "env.demo_keys") for key in wanted if key in given}
    offered = {name: columns[name] for name in observed}
    found = match(wanted, offered, given)
    for name, entry in wanted.items():
        if name not in found or not fits(entry, joined(found[name], columns)):
            raise mismatch(name, wanted, offered, "the dataset")
    return found


def mismatch(
    name: str, task: Mapping[str, Entry], offered: Mapping[str, Entry], other: str
) -> InputError:
    example = "NAME" if task[name].is_image else "[NAME,...]"
    return InputError(
        f"the task observes {listed(task)}, and {other} has {listed(offered)}. Say which make up "
        f"{name}, in order, with +env.demo_keys.{name.replace('/', '.')}={example}"
    )


def listed(entries: Mapping[str, Entry]) -> str:
    return ", ".join(f"{name} ({entry})" for name, entry in entries.items()) or "no entries"


def _path(name: str) -> str:
    return name.replace(".", "/")
