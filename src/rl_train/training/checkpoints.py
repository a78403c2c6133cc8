"""The `checkpoints/` folder of a run."""

import math
import time
from pathlib import Path

from rl_train.config.run_config import Checkpoints
from rl_train.core.state import State
from rl_train.storage.checkpoint_file import CHECKPOINT_FORMAT
from rl_train.storage.folder import CHECKPOINTS, leftovers, numbered, numbered_files, step_of
from rl_train.storage.tree_file import write_tree
from rl_train.training.snapshot import Snapshot

# Checkpoints by the clock lie at least this many times as far apart as one takes to write.
SPACING = 10


class Checkpointer:
    def __init__(self, run_dir: Path, snapshot: Snapshot, settings: Checkpoints) -> None:
        self.run_dir, self.folder = run_dir, run_dir / CHECKPOINTS
        self.snapshot, self.keep = snapshot, settings.keep
        self.seconds = 60 * settings.minutes if settings.every else math.inf
        self.due = time.perf_counter() + self.seconds
        self.step: int | None = None  # of the checkpoint that a resume would load

    @property
    def is_due(self) -> bool:
        return time.perf_counter() >= self.due

    def rewind(self, step: int) -> None:
        """To the checkpoint that was loaded: any later one is damaged."""
        later = [path for path in numbered_files(self.folder) if step_of(path) > step]
        for path in [*later, *leftovers(self.folder)]:
            path.unlink()

    def save(self, step: int) -> None:
        began = time.perf_counter()
        save_checkpoint(self.folder, step, self.snapshot.take(), self.keep)
        self.step, now = step, time.perf_counter()
        self.due = now + max(self.seconds, SPACING * (now - began))
        if step > 0:  # the starting state is kept only until there is something better
            numbered(self.folder, 0).unlink(missing_ok=True)

    def discard_start(self) -> None:
        """For a run that failed in its first round, which a sweep may retry with other settings."""
        numbered(self.folder, 0).unlink(missing_ok=True)
        self.step = None
        self.folder.rmdir()

    def how_to_resume(self) -> str:
        if self.step is None:
            return ""
        return f" The checkpoint of step {self.step:,} stands. Continue with resume={self.run_dir}"


def keep_newest(folder: Path, count: int) -> None:
    for path in numbered_files(folder)[::-1][count:]:
        path.unlink()


def save_checkpoint(folder: Path, step: int, state: State, keep: int) -> None:
    folder.mkdir(exist_ok=True)
    write_tree(numbered(folder, step), "checkpoint", CHECKPOINT_FORMAT, state, checksum=True)
    keep_newest(folder, keep)
