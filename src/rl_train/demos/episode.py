"""A recorded episode: in the task's own units, one array for each part of a space."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.system.memory import memory_limit

DEMO_FORMAT = 1
MAX_MEMORY_SHARE = 0.5


@dataclass
class DemoEpisode:
    observations: Columns  # by path within the space, with the last one
    actions: Array
    rewards: Array
    terminated: bool
    success: bool | None
    masks: Array | None  # one for each observation

    @property
    def steps(self) -> int:
        return len(self.actions)


def leaves(space: spaces.Space[Any], path: str = "") -> Iterator[tuple[str, spaces.Space[Any]]]:
    """Each array of the space, by a path such as `/achieved_goal`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        items: Any = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, item in items:
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, space


def nested(space: spaces.Space[Any], by_path: Any, path: str = "") -> Any:
    """The shape of a member of `space`, filled from `by_path`."""
    if isinstance(space, spaces.Dict):
        return {key: nested(item, by_path, f"{path}/{key}") for key, item in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(nested(item, by_path, f"{path}/{i}") for i, item in enumerate(space))
    return by_path[path]


def at_path(member: Any, path: str) -> Any:
    for key in path.split("/")[1:]:
        member = member[key] if isinstance(member, dict) else member[int(key)]
    return member


def require_room(claimed_bytes: int) -> None:
    if claimed_bytes > MAX_MEMORY_SHARE * memory_limit():
        raise InputError(f"it unpacks to {claimed_bytes / 1e9:,.0f} GB, over half of the memory")
