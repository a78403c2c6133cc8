"""From a path of any format to checked episodes. Each format's library is imported on demand."""

import logging
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.core.spec import Spec
from rl_train.demos.config import DemosConfig
from rl_train.demos.entries import ACTION, Matches, entries_of, listed, stated
from rl_train.demos.flat_entries import matched
from rl_train.demos.npz import open_npz
from rl_train.demos.reading import Episodes
from rl_train.demos.sizes import Footprint, require_fit
from rl_train.demos.source import Source
from rl_train.demos.streamed import Streamed
from rl_train.demos.table import Stored, Table
from rl_train.envs.task import Task

log = logging.getLogger(__name__)

LEROBOT_INFO = "meta/info.json"


def read_episodes(
    path: Path,
    spec: Spec,
    selection: DemosConfig,
    needs: set[str],
    task: Task | None,
    kept: Footprint,
) -> Episodes:
    """`needs` may hold `action`, `next_obs` and `reward`. `task` settles what the file does not."""
    given = _given(task)
    if (source := open_source(path)) is not None:
        return Streamed(source, spec, selection, needs, task, given, kept)
    if selection.subset is not None:
        raise InputError(f"it has no subset {selection.subset!r}, nor has its format any")
    asked = {"rewards": "reward" in needs, "successes": selection.successes_only}
    with open_arrays(path, selection) as stored:
        table = Table(matched(stored, spec, given), spec, {name for name in asked if asked[name]})
    try:
        episodes = Episodes(table, spec, selection, needs, task)
    finally:  # one of them may be what a refusal misses
        if table.unused:
            log.warning("%s has steps of %s, which are not used.", path, ", ".join(table.unused))
    require_fit(-(-episodes.lengths // selection.every), spec, kept)
    return episodes


def open_source(path: Path) -> Source | None:
    """None for a format of whole arrays."""
    if not path.exists():
        raise InputError("there is no such file or folder")
    if (path / LEROBOT_INFO).exists():
        from rl_train.demos.lerobot import LeRobot

        return LeRobot(path)
    from rl_train.demos.hdf5 import Robomimic, is_hdf5, is_robomimic

    is_own_file = path.is_file() and not minari_folder(path)
    return Robomimic(path) if is_own_file and is_hdf5(path) and is_robomimic(path) else None


def minari_folder(path: Path) -> Path | None:
    """A file of a Minari dataset, such as data/main_data.hdf5, stands for the dataset."""
    places = [path.parent] if path.suffix in (".hdf5", ".json") else []
    places += [path / "data", path]
    return next((place for place in places if (place / "metadata.json").is_file()), None)


def open_arrays(path: Path, selection: DemosConfig) -> AbstractContextManager[Stored]:
    if folder := minari_folder(path):
        from rl_train.demos.minari_folder import read_minari

        return nullcontext(read_minari(folder))
    from rl_train.demos.hdf5 import is_hdf5, open_d4rl

    if path.is_file() and is_hdf5(path):
        return open_d4rl(path, selection)
    if path.is_dir() or path.suffix in (".json", ".parquet", ".mp4"):
        near = [*path.parents, *(path.iterdir() if path.is_dir() else ())]
        whole = next((place for place in near if (place / LEROBOT_INFO).exists()), None)
        raise InputError(
            f"expected a LeRobot folder (with {LEROBOT_INFO}), a Minari dataset (with "
            "data/metadata.json), an HDF5 file or an .npz" + (f", such as {whole}" if whole else "")
        )
    return open_npz(path)


def _given(task: Task | None) -> Matches:
    if task is None:
        return {}
    given = stated(task.settings.demo_keys)
    entries = entries_of(task.spec.obs)
    if task.is_simulated and (unknown := given.keys() - {*entries, ACTION}):
        raise InputError(
            f"env.demo_keys has {min(unknown)}, and the task observes {listed(entries)}"
        )
    return given
