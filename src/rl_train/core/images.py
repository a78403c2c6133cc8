"""Which observations are images, and how a raw one becomes a frame."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.core.settings import Settings

LUMA = (0.299, 0.587, 0.114)
BRIGHTEST = 255
MAX_SIDE = 4096
MIN_GREY_SIDE = 16  # from 0 to 1, a matrix that is smaller, or not square, is a table of features
SpacePath = tuple[str | int, ...]  # keys and indices, from an observation down to a part of it
Side = Annotated[int, Field(ge=1, le=1024)]


class Pixels(Settings):
    render: bool = False
    """Observe what the task renders, in place of its own observation."""
    grey: bool = False
    """Convert images to greyscale."""
    size: tuple[Side, Side] | None = None
    """Resize images to this height and width, by averaging over areas. null: keep their size."""
    stack: Annotated[int, Field(ge=1, le=64)] = 1
    """Frame stacking: how many of the newest frames the policy sees."""
    channels: Literal["auto", "first", "last"] = "auto"
    """The channel axis of raw images. auto: beside two equal sides, else the shorter end."""


class PinnedPixels(Pixels):
    """Of stored spaces that list their images, where those are not the ones that would be found."""

    images: list[tuple[SpacePath, tuple[int, ...]]]


def images_in(
    space: spaces.Space[Any], pixels: Pixels, path: SpacePath = ()
) -> Iterator[tuple[SpacePath, tuple[int, ...]]]:
    """The path of each, and the order of its axes that puts the channels before the sides."""
    if isinstance(space, spaces.Box) and _is_image(space):
        yield path, _axes(space.shape, pixels)
    for key, part in parts_of(space):
        yield from images_in(part, pixels, (*path, key))


def parts_of(space: spaces.Space[Any]) -> list[tuple[Any, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict):
        return list(space.items())
    return list(enumerate(space)) if isinstance(space, spaces.Tuple) else []


def _is_image(space: spaces.Box) -> bool:
    """Two to four axes, of numbers from 0 to 255 or of floats from 0 to 1."""
    shape, is_float = space.shape, space.low.dtype.kind == "f"
    is_bright = bool((space.high == BRIGHTEST).all())
    usual_range = is_bright or (is_float and (space.high == 1).all())
    if space.low.any() or not usual_range or not 2 <= len(shape) <= 4:
        return False
    if len(shape) > 2 or space.dtype == np.uint8:
        return True
    return min(shape) >= MIN_GREY_SIDE and (is_bright or shape[0] == shape[1])


def _axes(shape: tuple[int, ...], pixels: Pixels) -> tuple[int, ...]:
    if len(shape) == 2:
        return 0, 1, 2
    first, middle, last = shape[-3:]
    is_first = first < last if pixels.channels == "auto" else pixels.channels == "first"
    if pixels.channels == "auto" and first != last:
        is_first = middle == last or (is_first and middle != first)
    if len(shape) == 3:
        return (0, 1, 2) if is_first else (2, 0, 1)
    return (0, 1, 2, 3) if is_first else (0, 3, 1, 2)


class Image:
    """Makes frames `[channels, height, width]` of whole numbers from 0 to 255.

    If the task stacks frames itself, theirs are the channels, one frame's after another's.
    Each step is a matrix product, so that an exported graph can repeat it.
    """

    def __init__(self, space: spaces.Box, pixels: Pixels, axes: tuple[int, ...]) -> None:
        self.raw_shape = raw = space.shape if len(space.shape) > 2 else (1, *space.shape)
        if max(raw) > MAX_SIDE:
            raise InputError(f"An image of shape {raw} is over the limit of {MAX_SIDE} a side.")
        self.axes, frames = axes, raw[0] if len(raw) == 4 else 1
        self.frame_shape = channels, height, width = tuple(raw[axis] for axis in axes[-3:])
        mixing = np.eye(channels)
        if pixels.grey:
            weights = [*LUMA, 0.0][:channels] if channels in (3, 4) else [1 / channels] * channels
            mixing = np.array([weights])
        self.mixing = (mixing * BRIGHTEST / space.high.max()).astype(np.float32)
        self.shape = (frames * len(mixing), *(pixels.size or (height, width)))
        self.is_kept = space.dtype == np.uint8 and self.shape == (frames * channels, height, width)
        self.rows, self.columns = _areas(height, self.shape[1]), _areas(width, self.shape[2]).T
        self.size = int(np.prod(self.shape))

    def __call__(self, raw: Any) -> Array:
        frame = np.reshape(raw, self.raw_shape).transpose(self.axes)
        if not self.is_kept:
            frames = frame.astype(np.float32).reshape(-1, *self.frame_shape)
            mixed = np.concatenate([np.tensordot(self.mixing, one, 1) for one in frames])
            frame = (self.rows @ mixed @ self.columns).round().clip(0, BRIGHTEST)
        return frame.ravel()


def _areas(before: int, after: int) -> Array:
    """`[after, before]`: the share of each new pixel that each old one covers."""
    edges = np.arange(after + 1)[:, None] * before / after
    covered = (edges - np.arange(before)).clip(0, 1)
    return (np.diff(covered, axis=0) * after / before).astype(np.float32)
