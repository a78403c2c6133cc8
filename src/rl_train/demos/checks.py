"""A file's values get the checks of a live step, and must be in the task's own units."""

import logging
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import BRIGHTEST, Pixels
from rl_train.core.protocols import Array
from rl_train.core.spec import Observations
from rl_train.envs.contract import FLOAT32_MAX, BrokenContract, ObservationCheck, long_axes

log = logging.getLogger(__name__)

NUMBER, FLAG = spaces.Box(-np.inf, np.inf, ()), spaces.Discrete(2)
# In distances from the middle of a Box to its bounds.
FAR, CLEARLY_OUTSIDE = 10.0, 1.1
# A Gaussian policy's own samples lie outside less often than this.
MAX_SHARE_CLIPPED = 1 / 3


def checked(values: Array, space: spaces.Space[Any], key: str) -> Array:
    """Rows of `space`, or a refusal that names `key`."""
    shape = space.shape or ()
    if not values.ndim or long_axes(values.shape[1:]) != long_axes(shape):
        raise InputError(f"{key} has shape {values.shape}; expected (steps, *{shape}) for {space}")
    require_numbers(values, key)
    values = values.reshape(len(values), *shape)
    if values.dtype.kind == "f" and values.size:
        if not (finite := np.isfinite(values)).all():
            row = np.argwhere(~finite)[0, 0]
            raise InputError(f"{key} has NaN or infinity in row {row}; expected finite numbers")
        if max(-float(values.min()), float(values.max())) > FLOAT32_MAX:
            raise InputError(f"{key} {span(values)}; expected numbers that a float32 can hold")
    if isinstance(space, spaces.Box):
        return values
    start = getattr(space, "start", 0)
    count = 2 if isinstance(space, spaces.MultiBinary) else getattr(space, "nvec", None)
    count = space.n if count is None else count  # type: ignore[attr-defined]
    if ((values % 1 != 0) | (values < start) | (values >= start + count)).any():
        raise InputError(
            f"{key} has values outside {space}: it {span(values)}; expected its whole numbers"
        )
    return values.astype(space.dtype)


def require_numbers(values: Array, key: str) -> None:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{key} has type {values.dtype}; expected numbers")


def span(values: Array) -> str:
    return f"runs from {float(values.min()):.4g} to {float(values.max()):.4g}"


def distances(values: Array, space: spaces.Box) -> Array:
    """From the middle of `space`, with its bounds at 1. 0 for an entry that lacks a bound."""
    bounded = np.isfinite(space.low) & np.isfinite(space.high) & (space.low < space.high)
    low, high = (np.where(bounded, end, 0).astype(float) for end in (space.low, space.high))
    return np.abs(values - (low + high) / 2) / np.where(bounded, (high - low) / 2, np.inf)


def furthest(values: Array, space: spaces.Box) -> float:
    return float(distances(np.stack([values.min(0), values.max(0)]), space).max())


def check_actions(actions: Array, space: spaces.Space[Any], key: str) -> None:
    """A policy's samples before the task clipped them pass. Other units do not."""
    if not isinstance(space, spaces.Box) or (distance := furthest(actions, space)) <= 1.001:
        return
    share = (distances(actions, space) > CLEARLY_OUTSIDE).mean(0).max()
    if distance > FAR or share > MAX_SHARE_CLIPPED:
        raise InputError(
            f"{key} {span(actions)}; expected the units of {space}. Convert it, or clip it if "
            "the task did so"
        )
    log.warning("%s %s. It is clipped to %s, as a policy's actions are.", key, span(actions), space)


def may_be_scaled_down(frames: Array, space: spaces.Box) -> bool:
    """Whether these are an image's bytes divided by 255, unless the task is simply that dark."""
    if space.high.max() != BRIGHTEST:
        return False
    if frames.dtype.kind != "f" or not 0 <= frames.min() <= frames.max() <= 1:
        return False
    return all(np.abs((BRIGHTEST * frame + 0.5) % 1 - 0.5).max() < 0.2 for frame in frames)


def check_frames(frames: Array, space: spaces.Box, pixels: Pixels, key: str) -> None:
    check = ObservationCheck(Observations(space, pixels)).raw
    try:
        for frame in frames:
            check(frame)
    except BrokenContract as error:
        raise InputError(f"{key} {span(frames)}; expected the scale of {space}") from error
