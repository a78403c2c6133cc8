"""The `checkpoints/` folder of a run."""

import logging
from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.core.state import State
from rl_train.core.tree_file import DamagedFile, read_tree, write_tree
from rl_train.runtime.settings import MOST_THREADS

CHECKPOINT_FORMAT = 1

log = logging.getLogger(__name__)


def numbered(folder: Path, step: int) -> Path:
    return folder / f"step_{step:010d}.safetensors"


def numbered_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("step_*.safetensors"))


def keep_newest(folder: Path, count: int) -> None:
    for path in numbered_files(folder)[::-1][count:]:
        path.unlink()


def drop_after(folder: Path, step: int) -> None:
    """Removes files from beyond `step`, and whatever a killed write left behind."""
    newer = [path for path in numbered_files(folder) if path.name > numbered(folder, step).name]
    for path in [*newer, *folder.glob(".*.partial"), *folder.glob(".tmp*")]:
        path.unlink()


def save_checkpoint(folder: Path, step: int, state: State, keep: int) -> None:
    folder.mkdir(exist_ok=True)
    write_tree(numbered(folder, step), "checkpoint", CHECKPOINT_FORMAT, state)
    keep_newest(folder, keep)


def _whole(state: State) -> State:
    match state:
        case {"about": {"settings": {}, "spaces": {}, "threads": int(threads)}, "parts": {}} if (
            0 < threads <= MOST_THREADS
        ):
            return state
    raise DamagedFile("A part of the checkpoint is missing.")


def load_checkpoint(folder: Path) -> State | None:
    """The newest that is whole, or None if the run never wrote one."""
    paths = numbered_files(folder)
    for path in reversed(paths):
        try:
            return _whole(read_tree(path, "checkpoint", CHECKPOINT_FORMAT))
        except DamagedFile:
            if path != paths[0]:
                log.warning("Checkpoint %s is damaged; falling back to the one before.", path.name)
    if paths:
        raise InputError(
            f"Every checkpoint in {folder} is truncated or damaged. Restore one from a backup, "
            "or remove them to start this run again."
        )
    return None
