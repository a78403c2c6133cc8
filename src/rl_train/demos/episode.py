"""Demonstrations are in the task's own units, with one array for each part of a space."""

from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import parts_of
from rl_train.core.protocols import Array
from rl_train.core.spec import Actions
from rl_train.system.memory import memory_limit

MAX_MEMORY_SHARE = 0.5
SEEN, MASK = "observations", "action_masks"  # the columns with a row for each observation


def leaves(space: spaces.Space[Any], member: Any = None, path: str = SEEN) -> dict[str, Any]:
    """The parts of the space, or of a member, by keys such as `observations/achieved_goal`."""
    member = space if member is None else member
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return {path: member}
    below = (leaves(part, member[key], f"{path}/{key}") for key, part in parts_of(space))
    return {key: leaf for found in below for key, leaf in found.items()}


def nested(space: spaces.Space[Any], by_key: Any, path: str = SEEN) -> Any:
    """The reverse of `leaves`."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return by_key[path]
    parts = {key: nested(part, by_key, f"{path}/{key}") for key, part in parts_of(space)}
    return parts if isinstance(space, spaces.Dict) else tuple(parts.values())


def flat_actions(native: Array, actions: Actions) -> Array:
    native = native.reshape(len(native), actions.size)
    if not actions.continuous:
        return (native - actions.start).astype(np.int64)
    radius = np.where(actions.radius, actions.radius, 1)
    scaled = ((native - actions.centre) / radius).astype(np.float32)
    limit = np.where(np.isfinite(actions.low) & np.isfinite(actions.high), 1, np.inf)
    return np.asarray(scaled.clip(-limit, limit, out=scaled))


def room() -> int:
    """The bytes that a dataset may take."""
    return int(MAX_MEMORY_SHARE * memory_limit())


def require_room(claimed_bytes: int) -> None:
    if claimed_bytes > room():
        raise InputError(f"it unpacks to {claimed_bytes / 1e9:,.0f} GB, over half of the memory")
