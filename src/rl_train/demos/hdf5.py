"""HDF5 files: robomimic's, with a group for each episode, and D4RL's, with steps end to end."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.demos.config import DemosConfig
from rl_train.demos.entries import Entry
from rl_train.demos.episode import room
from rl_train.demos.source import Source, undamaged
from rl_train.demos.table import END_FLAGS, Column, Stored, our_name

FRAMES_AT_ONCE = 64


def is_hdf5(path: Path) -> bool:
    return path.suffix in (".hdf5", ".h5") or bool(h5py.is_hdf5(path))


def is_robomimic(path: Path) -> bool:
    with undamaged("the HDF5 file"), h5py.File(path) as file:
        data = file.get("data")
        return isinstance(data, h5py.Group) and all(
            isinstance(g, h5py.Group) for g in data.values()
        )


class Robomimic(Source):
    def __init__(self, path: Path) -> None:
        self.path = path
        with undamaged("the HDF5 file"), h5py.File(path) as file:
            if not (names := sorted(file["data"], key=_by_number)):
                raise InputError("it has no episodes")
            first = file["data"][names[0]]
            self.observed = list(_arrays(first["obs"])) if "obs" in first else []
            if not self.observed:
                raise InputError(
                    f"{names[0]} has no `obs`, as in a raw recording. robomimic's "
                    "dataset_states_to_obs.py makes observations from its simulator states"
                )
            self.places = {
                key: key for key in _arrays(first) if not key.startswith(("obs/", "next_"))
            }
            self.roles = {key: key for key in ("actions", "rewards", "dones") if key in self.places}
            for key in self.observed:  # Isaac Lab observes the last `actions`
                if key in self.places:
                    self.places[f"/{key}"] = key
                    self.roles |= {key: f"/{key}"} if key in self.roles else {}
                self.places[key] = f"obs/{key}"
            self.columns = {
                key: Entry.stored(first[place].shape[1:], first[place].dtype)
                for key, place in self.places.items()
            }
            self.has_lasts = all(f"next_obs/{key}" in first for key in self.observed)
            counted = self.places[self.roles.get("actions", self.observed[0])]
            self.names = names
            self.lengths = np.array([len(self._array(file, name, counted)) for name in names])
            numbers = {name: number for number, name in enumerate(names)}
            self.subsets = {
                mask: [numbers[name] for name in listed.asstr()[:] if name in numbers]
                for mask, listed in file.get("mask", {}).items()
            }

    def read(self, column: str, numbers: Array) -> Iterator[Iterable[Array]]:
        with undamaged(f"`{column}`"), h5py.File(self.path) as file:
            for number in numbers:
                rows = self._array(file, self.names[number], self.places[column])
                yield _frames(rows) if self.columns[column].is_image else rows[:]

    def read_lasts(self, column: str, numbers: Array) -> Iterator[Iterable[Array]]:
        with undamaged(f"`{column}`"), h5py.File(self.path) as file:
            for number in numbers:
                yield self._array(file, self.names[number], f"next_{self.places[column]}")[-1:]

    def _array(self, file: Any, episode: str, place: str) -> Any:
        if (found := file.get(f"data/{episode}/{place}")) is None:
            raise InputError(f"{episode} has no `{place}`")
        return found


@contextmanager
def open_d4rl(path: Path, selection: DemosConfig) -> Iterator[Stored]:
    with h5py.File(path) as file:
        with undamaged("the HDF5 file"):
            arrays = {k: v for k, v in _arrays(file).items() if not k.startswith("metadata/")}
            rows = _rows_to_read(arrays, selection)
        yield {
            key: Column((min(len(one), rows), *one.shape[1:]), one.dtype, partial(_read, one, rows))
            for key, one in arrays.items()
        }


def _rows_to_read(arrays: dict[str, Any], selection: DemosConfig) -> int:
    """Up to the end of the last episode that is asked for, where flags show that."""
    used = {key: one for key, one in arrays.items() if not key.startswith("infos/")}
    rows = max(map(len, used.values()), default=0)
    per_row = sum(one.nbytes // max(len(one), 1) for one in used.values())
    flags = [one for key, one in used.items() if our_name(key) in END_FLAGS]
    stops = np.zeros(0, int)
    is_flat = all(len(one) == rows for one in used.values()) and all(f.size == rows for f in flags)
    if flags and is_flat and not selection.successes_only:
        stops = np.flatnonzero(np.any([np.ravel(one[: room() // per_row]) for one in flags], 0)) + 1
    if selection.max_episodes and selection.max_episodes <= len(stops):
        rows = int(stops[selection.max_episodes - 1])
    if rows * per_row > room():
        numbers = sum(one.size // len(one) for one in used.values())
        count = stops.searchsorted(room() / (8 * numbers))  # the most that a method keeps of each
        remedy = f". algo.demos.max_episodes={count} would fit" if count else ""
        raise InputError(
            f"it unpacks to {rows * per_row / 1e9:,.1f} GB, over half of the memory{remedy}"
        )
    return rows


def _arrays(group: Any) -> dict[str, Any]:
    """Every array of numbers below it."""
    found: dict[str, Any] = {}
    group.visititems(found.__setitem__)
    datasets = {key: item for key, item in found.items() if isinstance(item, h5py.Dataset)}
    return {key: one for key, one in datasets.items() if one.ndim and one.dtype.kind in "biuf"}


def _read(array: Any, rows: int) -> Array:
    with undamaged(f"`{array.name[1:]}`"):
        return np.asarray(array[:rows])


def _frames(array: Any) -> Iterator[Array]:
    with undamaged(f"`{array.name[1:]}`"):
        for start in range(0, len(array), FRAMES_AT_ONCE):
            yield from array[start : start + FRAMES_AT_ONCE]


def _by_number(name: str) -> list[Any]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
