"""Refusing a dataset that would not fit in memory, with the settings that would."""

import math
from typing import NamedTuple

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.core.spec import Spec
from rl_train.demos.episode import room
from rl_train.replay.buffer import BOOKKEEPING_BYTES

MIN_SIDE = 16


class Footprint(NamedTuple):
    """The bytes that are kept of each number of an observation."""

    pixel: int = 1
    other: int = 4


def require_fit(lengths: Array, spec: Spec, kept: Footprint) -> None:
    obs, steps = spec.obs, int(lengths.sum())
    frames = kept.pixel * obs.frame_size
    rest = kept.other * (obs.size - obs.pixels) + 4 * spec.action.size + BOOKKEEPING_BYTES
    if (needed := steps * (frames + rest)) <= room():
        return
    remedies = []
    if count := int(lengths.cumsum().searchsorted(room() / (frames + rest), "right")):
        remedies.append(f"algo.demos.max_episodes={count}")
    if obs.images:
        channels = sum(image.shape[0] for image in obs.images.values())
        area = max(room() / steps - rest, 0) / (kept.pixel * channels)
        _, height, width = next(iter(obs.images.values())).shape
        size = [int(side * math.sqrt(area / (height * width))) for side in (height, width)]
        if min(size) >= MIN_SIDE:
            remedies.append(f"env.pixels.size=[{size[0]},{size[1]}]")
    raise InputError(
        f"its {steps:,} steps would take {needed / 1e9:,.1f} GB, over half of the memory"
        + (f". {' or '.join(remedies)} would fit" if remedies else "")
    )
