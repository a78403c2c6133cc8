"""Demonstrations as one `.npz` of steps, end to end. docs/imitation.md describes it."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.demos.episode import MASK, SEEN, require_room
from rl_train.demos.table import Stored
from rl_train.storage.files import replacing

DEMO_FORMAT = 1
DAMAGE = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error)


def write_npz(path: Path, episodes: Sequence[Columns]) -> None:
    """Each episode has its last observation and mask as an extra row."""
    arrays = {}
    for key in episodes[0]:
        if key.startswith((SEEN, MASK)):
            arrays[key] = np.concatenate([episode[key][:-1] for episode in episodes])
            arrays[f"next_{key}"] = np.concatenate([episode[key][1:] for episode in episodes])
        else:
            arrays[key] = np.concatenate([episode[key] for episode in episodes])
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format=DEMO_FORMAT, **arrays)  # type: ignore[arg-type]


@contextmanager
def open_npz(path: Path) -> Iterator[Stored]:
    try:
        archive = NpzFile(path, allow_pickle=False)  # type: ignore[arg-type]
    except DAMAGE as error:
        raise InputError(f"it is truncated, or is not an .npz file ({error})") from error
    with archive:
        assert archive.zip is not None
        require_room(sum(entry.file_size for entry in archive.zip.infolist()))
        version = _array(archive, "format") if "format" in archive else np.zeros(0)
        if version.size == 1 and version.dtype.kind in "iu" and version.item() > DEMO_FORMAT:
            raise InputError(
                f"it has format {version.item()}, and this rl-train reads up to {DEMO_FORMAT}. "
                "Upgrade rl-train"
            )
        yield {key: partial(_array, archive, key) for key in archive}


def _array(archive: NpzFile, key: str) -> Array:
    try:
        return np.asarray(archive[key])
    except MemoryError as error:  # there is room for all that the file holds
        raise InputError(f"`{key}` claims shape and type beyond what the file holds") from error
    except DAMAGE as error:
        if "Object arrays" in str(error):
            message = f"`{key}` holds pickled objects; expected one array of numbers"
            raise InputError(message) from error
        raise InputError(f"`{key}` is truncated or damaged ({error})") from error
