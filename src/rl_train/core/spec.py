"""A task's spaces, and the flat arrays that stand for their members inside a run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.core.spaces import space_from_json, space_to_json

GOAL_KEYS = ("achieved_goal", "desired_goal")


class Observations:
    """Observations are flat float32 vectors, discrete parts one-hot.

    On a goal task the achieved and the desired goal come last, in that order.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        self.size = spaces.flatdim(space)
        self.keys: dict[str, slice] = {}
        self._pieces: list[tuple[str, slice, Callable[[Any], Any]]] = []
        self.goal_space: spaces.Space[Any] | None = None
        if isinstance(space, spaces.Dict):
            start = 0
            for key in sorted(space.keys(), key=lambda key: (key in GOAL_KEYS, key)):
                self.keys[key] = slice(start, start := start + spaces.flatdim(space[key]))
                self._pieces.append((key, self.keys[key], _flattener(space[key])))
            if all(key in self.keys for key in GOAL_KEYS):
                self.goal_space = space["desired_goal"]
        self._flatten_whole = _flattener(space)
        self.achieved, self.desired = (self.keys.get(key, slice(0, 0)) for key in GOAL_KEYS)

    def flatten(self, observation: Any) -> Array:
        """Always a copy: an environment may reuse its array."""
        if not self._pieces:
            return np.array(self._flatten_whole(observation), np.float32)
        flat = np.empty(self.size, np.float32)
        for key, where, flatten in self._pieces:
            flat[where] = flatten(observation[key])
        return flat

    def native_goals(self, flat: Array) -> Array:
        """Rows of flat goals, in the shape and type that the task itself uses."""
        space = self.goal_space
        assert space is not None
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            return flat.reshape(len(flat), *space.shape).astype(space.dtype)
        return np.array([spaces.unflatten(space, row) for row in flat])


def _flattener(space: spaces.Space[Any]) -> Callable[[Any], Any]:
    return np.ravel if isinstance(space, spaces.Box) else partial(spaces.flatten, space)


class Actions:
    """Actions are flat vectors on one scale, whoever chose them.

    A Box becomes float32 with its bounds at -1 and 1 (an unbounded dimension is left as it is).
    Every other space becomes int64 choices counted from 0; `choices` has the number of each.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        self.continuous = isinstance(space, spaces.Box)
        self.bounded = True
        self.choices: list[int] = []
        match space:
            case spaces.Box() if np.issubdtype(space.dtype or float, np.floating):
                self.low, self.high = space.low.ravel(), space.high.ravel()
                finite = np.isfinite(self.low) & np.isfinite(self.high)
                low = np.where(finite, self.low, -1).astype(np.float64)
                high = np.where(finite, self.high, 1).astype(np.float64)
                self.centre, self.radius = (high + low) / 2, (high - low) / 2
                self.bounded = bool(finite.all())
            case spaces.Discrete():
                self.choices, self.start = [int(space.n)], np.array([space.start])
            case spaces.MultiDiscrete():
                self.choices, self.start = space.nvec.ravel().tolist(), space.start.ravel()
            case spaces.MultiBinary():
                self.choices, self.start = [2] * spaces.flatdim(space), np.zeros(1, np.int64)
            case _:
                raise InputError(
                    f"No method can model the action space {space}. Use a Box of floats, "
                    "Discrete, MultiDiscrete or MultiBinary."
                )
        self.size = len(self.centre) if self.continuous else len(self.choices)

    def native(self, action: Array) -> Any:
        """A member of the space."""
        space = self.space
        if self.continuous:
            scaled = (self.centre + self.radius * action).astype(space.dtype)
            return np.minimum(np.maximum(scaled, self.low), self.high).reshape(space.shape or ())
        if isinstance(space, spaces.Discrete):
            return int(action[0] + self.start[0])
        return (action + self.start).astype(space.dtype).reshape(space.shape or ())

    def random(self, rng: np.random.Generator, count: int) -> Array:
        if self.continuous:
            return rng.uniform(-1, 1, (count, self.size)).astype(np.float32)
        return rng.integers(self.choices, size=(count, self.size))


class Spec:
    def __init__(self, observation: spaces.Space[Any], action: spaces.Space[Any]) -> None:
        self._json = {"observation": space_to_json(observation), "action": space_to_json(action)}
        self.obs = Observations(observation)
        self.action = Actions(action)

    def to_json(self) -> dict[str, Any]:
        return self._json

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Spec":
        return cls(space_from_json(data["observation"]), space_from_json(data["action"]))
