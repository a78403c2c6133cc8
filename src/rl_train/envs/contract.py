"""Checks of what an environment returns. They refuse only what would be misread."""

import math
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import RunError
from rl_train.core.images import BRIGHTEST, Image, SpacePath, parts_of
from rl_train.core.protocols import Array
from rl_train.core.spec import WHOLE, Observations

Check = Callable[[Any], None]
FLOAT32_MAX = float(np.finfo(np.float32).max)
MAX_DIM_FRAMES = 10
NEEDED_API = (
    "reset(*, seed, options) must return (observation, info), and step(action) must return "
    "(observation, reward, terminated, truncated, info), as in Gymnasium"
)


class BrokenContract(RunError):
    def __init__(self, field: str, value: Any, expected: str) -> None:
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        text = value if isinstance(value, Described) else reprlib.repr(value)
        super().__init__(f"The environment's {field} was {text}, but must be {expected}")


class Described(str):
    """Words that stand for a value in a message."""


class OldInterface(RunError):
    def __init__(self) -> None:
        super().__init__(f"The environment follows the old gym interface: {NEEDED_API}")


def checked_reset(result: Any) -> Any:
    """The observation."""
    if not isinstance(result, tuple) or len(result) != 2:
        raise OldInterface
    if not isinstance(result[1], Mapping):
        raise BrokenContract("info from reset", result[1], "a dict, such as {}")
    return result[0]


def checked_step(result: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
    try:
        observation, reward, terminated, truncated, info = result
    except (TypeError, ValueError):
        raise OldInterface from None
    if type(info) is not dict and not isinstance(info, Mapping):
        raise BrokenContract("info", info, "a dict, such as {}")
    ended = _flag("terminated", terminated), _flag("truncated", truncated)
    return observation, number("reward", reward), *ended, info  # type: ignore[return-value]


def number(field: str, value: Any) -> float:
    try:
        result = float(value if isinstance(value, float) else np.asarray(value).item())
    except (TypeError, ValueError):
        raise BrokenContract(field, value, "one number") from None
    if not -FLOAT32_MAX <= result <= FLOAT32_MAX:
        raise BrokenContract(field, result, "finite, as a float32")
    return result


def success_in(info: Mapping[str, Any], counts: bool, key: str | None = None) -> bool | None:
    """A step that does not count may hold a placeholder such as NaN."""
    key = key or ("is_success" if "is_success" in info else "success")
    if (value := info.get(key)) is None:
        return None
    try:
        return _flag(f'info["{key}"]', value)
    except BrokenContract:
        if counts:
            raise
        return None


def _flag(field: str, value: Any) -> bool:
    if type(value) is bool:
        return value
    try:
        item = value.item() if hasattr(value, "item") else np.asarray(value).item()
        if item is None or item % 1 == 0:
            return bool(item)
    except (RuntimeError, TypeError, ValueError):
        pass
    raise BrokenContract(field, value, "true or false")


class ObservationCheck:
    """Of raw observations against their space."""

    def __init__(self, obs: Observations) -> None:
        self.obs = obs
        self.raw = self._check_of(_name(WHOLE), (), obs.space)

    def flatten(self, observation: Any, previous: Array | None) -> Array:
        self.raw(observation)
        flat = self.obs.flatten(observation, previous)
        if not (finite := np.isfinite(flat)).all():
            finite[self.obs.older] = True
            entry = self.obs.size - 1 - int(finite[::-1].argmin())  # never in an older frame
            key, where = next((k, at) for k, at in self.obs.keys.items() if entry < at.stop)
            found = Described(f"{flat[entry]} in entry {entry - where.start}")
            raise BrokenContract(_name(key), found, "finite, as a float32")
        return flat

    def _check_of(self, name: str, path: SpacePath, space: spaces.Space[Any]) -> Check:
        key = next((key for key, at in self.obs.paths.items() if at == path), None)
        parts = {k: self._check_of(f"{name}[{k!r}]", (*path, k), s) for k, s in parts_of(space)}
        match space:
            case spaces.Dict():
                return partial(_entries, name, parts)
            case spaces.Tuple():
                return partial(_items, name, list(parts.values()))
            case spaces.Discrete():
                return _choice(name, space)
            case spaces.MultiDiscrete():
                return _integers(name, space, space.start, space.start + (space.nvec - 1))
            case spaces.MultiBinary():
                return _integers(name, space, 0, 1)
            case spaces.Box() if key in self.obs.images:
                return _Picture(name, space, self.obs.images[key])
            # We keep a Box as float32, but Gymnasium flattens a nested one, and casts it.
            case spaces.Box() if key is None and space.low.dtype.kind in "iu":
                limits = np.iinfo(space.low.dtype)
                return _integers(name, space, limits.min, limits.max)
        return partial(_floats, name, space)


def _name(key: str) -> str:
    return "observation" if key == WHOLE else f"observation[{key!r}]"


def _entries(name: str, parts: dict[str, Check], value: Any) -> None:
    for key, part in parts.items():
        try:
            entry = value[key]
        except (IndexError, KeyError, TypeError):
            if isinstance(value, Mapping):
                value = Described(f"without the key {key!r}")
            raise BrokenContract(name, value, f"a dict with the keys {list(parts)}") from None
        part(entry)


def _items(name: str, parts: list[Check], value: Any) -> None:
    if not hasattr(value, "__len__") or len(value) != len(parts):
        raise BrokenContract(name, value, f"a tuple of {len(parts)} items")
    for part, item in zip(parts, value, strict=True):
        part(item)


def _floats(name: str, space: spaces.Space[Any], value: Any) -> None:
    """Bounds are not checked: a float beyond them is stored as it is."""
    if type(value) is not np.ndarray or value.shape != space.shape or value.dtype.kind != "f":
        _array(name, space, value)


def _choice(name: str, space: spaces.Discrete[Any]) -> Check:
    low, high = int(space.start), int(space.start) + int(space.n) - 1
    thorough = _integers(name, space, low, high)

    def check(value: Any) -> None:
        if not (isinstance(value, int | np.integer) and low <= value <= high):
            thorough(value)

    return check


def _integers(name: str, space: spaces.Space[Any], low: Any, high: Any) -> Check:
    low, high = (np.broadcast_to(end, space.shape or ()).ravel() for end in (low, high))
    are_indices = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)

    def check(value: Any) -> None:
        flat = _array(name, space, value).ravel()
        good = (low <= flat) & (flat <= high)
        if flat.dtype.kind == "f":
            good &= (flat == flat.round()) & (not are_indices)
        if not good.all():
            at = int(good.argmin())
            found = Described(f"{flat[at]} in entry {at}" if space.shape else flat[at])
            raise BrokenContract(name, found, f"an integer from {low[at]} to {high[at]} ({space})")

    return check


class _Picture:
    """Frames are stored as bytes, so another layout or scale would be lost."""

    def __init__(self, name: str, space: spaces.Box, image: Image) -> None:
        self.name, self.space = name, space
        self.high = float(space.high.max())
        self.is_clipped = not image.is_kept
        self.may_be_dim = self.high == BRIGHTEST  # until a frame shows that scale
        self.dim_frames = 0

    def __call__(self, value: Any) -> None:
        array = _array(self.name, self.space, value)
        if array.dtype == np.uint8 and self.high == BRIGHTEST:
            return
        low, high = float(array.min()), float(array.max())
        if not -FLOAT32_MAX <= low <= high <= FLOAT32_MAX or self._overflows(array, low, high):
            raise self._error(array)
        self.may_be_dim &= high <= 1
        if self.may_be_dim and (array % 1).any():
            self.dim_frames += 1  # in a space of floats, a few may just be dark
            if self.space.dtype == np.uint8 or self.dim_frames >= MAX_DIM_FRAMES:
                raise self._error(array)

    def _overflows(self, array: Array, low: float, high: float) -> bool:
        if low >= 0 and high <= self.high:
            return False
        if not self.is_clipped:  # a cast to bytes would wrap round
            return low <= -1 or high >= BRIGHTEST + 1
        # Clipping a little noise does no harm.
        lost = np.abs(array - array.clip(0, self.high)).mean()
        return bool(high > 4 * self.high or lost > 0.2 * self.high)

    def _error(self, array: Array) -> BrokenContract:
        found = Described(f"{array.dtype} from {array.min():.3g} to {array.max():.3g}")
        return BrokenContract(self.name, found, f"on the scale of its space, {self.space}")


def _array(name: str, space: spaces.Space[Any], value: Any) -> Array:
    try:
        array = np.asarray(value)
        if array.dtype == object and value is not None:
            array = array.astype(float)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise BrokenContract(name, value, f"numbers in {space}")
    if array.shape != space.shape and not _reshapes_safely(array.shape, space.shape or ()):
        found = Described(f"of shape {array.shape}")
        raise BrokenContract(name, found, f"of shape {space.shape}, as its space declares")
    return array


def long_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Axes of length 1 do not change the order of an array's entries."""
    return tuple(side for side in shape if side != 1)


def _reshapes_safely(given: tuple[int, ...], declared: tuple[int, ...]) -> bool:
    """To or from a flat array it does. A transposed one has the same size, in another order."""
    given, declared = long_axes(given), long_axes(declared)
    is_flat = min(len(given), len(declared)) <= 1
    return given == declared or (is_flat and math.prod(given) == math.prod(declared))
