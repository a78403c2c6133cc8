"""Reading the newest whole checkpoint of a run."""

import logging
from contextlib import suppress
from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.core.state import State
from rl_train.storage import migrations
from rl_train.storage.folder import numbered_files
from rl_train.storage.tree_file import DamagedFile, read_tree
from rl_train.system.machine import MAX_THREADS

CHECKPOINT_FORMAT = 1

log = logging.getLogger(__name__)


def _read(path: Path) -> State:
    match state := read_tree(path, "checkpoint", CHECKPOINT_FORMAT):
        case {"about": {"settings": {}, "spaces": {}, "threads": int(threads)}, "parts": {}} if (
            0 < threads <= MAX_THREADS
        ):
            with suppress(AttributeError, KeyError, TypeError):
                return migrations.checkpoint(state, path.parent.parent)
    raise DamagedFile("A part of the checkpoint is missing.")


def load_checkpoint(folder: Path) -> State | None:
    """The newest that is whole, or None if there is none at all."""
    paths = numbered_files(folder)
    for path in reversed(paths):
        try:
            return _read(path)
        except DamagedFile:
            if path != paths[0]:
                log.warning("Checkpoint %s is damaged; falling back to the one before.", path.name)
    if paths:
        raise InputError(
            f"Every checkpoint in {folder} is truncated or damaged. Restore one from a backup, "
            "or start a new run in another folder."
        )
    return None
