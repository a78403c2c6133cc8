"""Demonstrations as a Minari dataset, through Minari itself."""

import logging
import math
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import DATASET_ID_RE
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array, Columns
from rl_train.core.redaction import redacted
from rl_train.core.spec import Spec
from rl_train.demos.episode import MASK, leaves, nested, require_room
from rl_train.demos.table import Stored

log = logging.getLogger(__name__)


def write_minari(folder: Path, episodes: Sequence[Columns], spec: Spec, env_spec: Any) -> None:
    try:
        if redacted(text := env_spec.to_json()) != text:
            env_spec = None
    except (AttributeError, TypeError, ValueError):  # Minari can do without it
        env_spec = None
    namespace = _namespace(folder)
    name = folder.name if re.search(r"-v\d+$", folder.name) else f"{folder.name}-v0"
    dataset_id = f"{namespace}/{name}" if namespace else name
    with tempfile.TemporaryDirectory(dir=folder.parent.resolve(), prefix=".") as scratch:
        made = Path(scratch, "dataset")
        made.mkdir()
        storage = MinariStorage.new(
            made / "data", spec.obs.space, spec.action.space, env_spec, jpeg_encoding=False
        )
        storage.update_metadata({"dataset_id": dataset_id, "minari_version": minari.__version__})
        storage.update_episodes([_buffer(demo, spec) for demo in episodes])
        made.rename(folder)
    if namespace is None:
        return
    if name != folder.name or not DATASET_ID_RE.fullmatch(dataset_id):
        log.warning("Minari cannot list %s: its ids have the form pendulum/expert-v0.", folder)
    elif namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)


def _namespace(folder: Path) -> str | None:
    """The folders between Minari's own and this one. None if it lies elsewhere."""
    # Asking Minari would create its folder.
    root = Path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets")).expanduser()
    parent, root = folder.resolve().parent, root.resolve()
    return "/".join(parent.relative_to(root).parts) if parent.is_relative_to(root) else None


def minari_spaces(data: Path) -> tuple[Any, Any]:
    with _opened(data) as storage:
        return storage.observation_space, storage.action_space


def read_minari(data: Path) -> Stored:
    pieces: dict[str, list[Array]] = {}
    with _opened(data) as storage:
        require_room(max(_decoded_bytes(storage), sum(map(_claimed_bytes, data.glob("*.hdf5")))))
        for episode in storage.get_episodes(range(count := storage.total_episodes)):
            episode = {**episode, "id": None, "episode_lengths": [len(episode["rewards"])]}
            for key, values in _arrays(episode):
                pieces.setdefault(key, []).append(values)
    whole = {key: arrays for key, arrays in pieces.items() if len(arrays) == count}
    return {key: partial(_joined, key, arrays) for key, arrays in whole.items()}


@contextmanager
def _opened(data: Path) -> Iterator[Any]:
    try:
        # Lacking these, Minari would make the environment that the file names.
        stated = MinariStorage.read_raw_metadata(data).keys()
        if missing := {"observation_space", "action_space"} - stated:
            raise InputError(f"its metadata has no `{min(missing)}`; expected both spaces")
        yield MinariStorage.read(data)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not a whole Minari dataset ({describe(error)})") from error


def _arrays(member: Any, path: str = "") -> Iterator[tuple[str, Array]]:
    if isinstance(member, dict | tuple):
        for key, item in member.items() if isinstance(member, dict) else enumerate(member):
            yield from _arrays(item, f"{path}/{key}")
    elif (values := np.asarray(member)).ndim and values.dtype.kind in "biuf":
        yield path[1:], values


def _joined(key: str, arrays: list[Array]) -> Array:
    if len({values.shape[1:] for values in arrays}) > 1:
        raise InputError(f"`{key}` changes its shape between episodes; expected one shape")
    joined = np.concatenate(arrays)
    arrays.clear()
    return joined


def _decoded_bytes(storage: Any) -> int:
    """Images may be stored as JPEG, in a small part of the room that they then take."""
    parts = [part for part in leaves(storage.observation_space).values() if part.dtype is not None]
    row = sum(math.prod(part.shape or ()) * np.dtype(part.dtype).itemsize for part in parts)
    return int(row * (storage.total_steps + storage.total_episodes))


def _claimed_bytes(path: Path) -> int:
    """HDF5 stores an array that was never written in no space at all."""
    sizes: list[int] = []
    with h5py.File(path, "r") as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sum(sizes)


def _buffer(demo: Columns, spec: Spec) -> Any:
    infos = {"action_mask": demo[MASK]} if MASK in demo else {}
    if "successes" in demo:  # infos begin with that of the reset
        infos["is_success"] = np.append(False, demo["successes"])
    steps = {key: demo[key] for key in ("actions", "rewards", "terminations", "truncations")}
    return EpisodeBuffer(observations=nested(spec.obs.space, demo), infos=infos, **steps)
