"""Demonstrations as one `.npz` of steps, end to end. docs/imitation.md describes it."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.demos.episode import DEMO_FORMAT, DemoEpisode, require_room
from rl_train.demos.table import Stored
from rl_train.storage.files import replacing


def write_npz(path: Path, episodes: Sequence[DemoEpisode], with_actions: bool) -> None:
    pieces: dict[str, list[Array]] = {}
    for demo in episodes:
        last = np.arange(demo.steps) == demo.steps - 1
        columns = {
            **{f"observations{at}": seen[:-1] for at, seen in demo.observations.items()},
            **{f"next_observations{at}": seen[1:] for at, seen in demo.observations.items()},
            "actions": demo.actions if with_actions else None,
            "rewards": demo.rewards,
            "terminations": last & demo.terminated,
            "truncations": last & (not demo.terminated),
            "successes": None if demo.success is None else last & demo.success,
        }
        if demo.masks is not None:
            columns |= {"action_masks": demo.masks[:-1], "next_action_masks": demo.masks[1:]}
        if demo.success is None and any(other.success is not None for other in episodes):
            columns["successes"] = last & False
        for key, values in columns.items():
            if values is not None:
                pieces.setdefault(key, []).append(values)
    arrays = {key: np.concatenate(values) for key, values in pieces.items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format=DEMO_FORMAT, **arrays)  # type: ignore[arg-type]


@contextmanager
def open_npz(path: Path) -> Iterator[dict[str, Stored]]:
    try:
        with zipfile.ZipFile(path) as archive:
            require_room(sum(entry.file_size for entry in archive.infolist()))
            keys = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
            if "format" in keys:
                _require_known_format(_array(archive, "format"))
            yield {
                key: Stored(_header(archive, key)[0], partial(_array, archive, key)) for key in keys
            }
    except InputError:
        raise
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"it is truncated, or is not an .npz file ({error})") from error


def _require_known_format(version: Array) -> None:
    if version.size == 1 and version.dtype.kind in "iu" and version.item() > DEMO_FORMAT:
        raise InputError(
            f"it has format {version.item()}, and this rl-train reads up to {DEMO_FORMAT}. "
            "Upgrade rl-train"
        )


def _header(archive: zipfile.ZipFile, key: str) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    with archive.open(f"{key}.npy") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = header(file)
    return shape, dtype


def _array(archive: zipfile.ZipFile, key: str) -> Array:
    shape, dtype = _header(archive, key)
    if dtype.hasobject:
        raise InputError(f"`{key}` holds pickled objects; expected one array of numbers")
    if math.prod(shape) * dtype.itemsize > archive.getinfo(f"{key}.npy").file_size:
        raise InputError(f"`{key}` claims shape {shape}, more than the file holds")
    with archive.open(f"{key}.npy") as file:
        return np.lib.format.read_array(file, allow_pickle=False)
