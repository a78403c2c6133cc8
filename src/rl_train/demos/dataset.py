"""A file's episodes as flat transitions, for the imitation methods."""

import logging
import zlib
from pathlib import Path

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Spec
from rl_train.core.state import State
from rl_train.demos.config import DemosConfig
from rl_train.demos.episode import require_room
from rl_train.demos.reading import naming, read_episodes
from rl_train.demos.steps import flat_steps
from rl_train.envs.task import Task

log = logging.getLogger(__name__)

KEPT = ("obs", "next_obs", "action", "episode")
READING = 2  # rises when some files come to be read differently


class FromFile:
    """A checkpoint holds only a checksum, and a resumed run reads the file again."""

    path: Path
    columns: Columns

    def state_dict(self) -> State:
        arrays = map(np.ascontiguousarray, self.columns.values())
        return {"checksum": [zlib.crc32(array.data) for array in arrays], "reading": READING}

    def load_state_dict(self, state: State) -> None:
        if state["checksum"] == self.state_dict()["checksum"]:
            return
        if state["reading"] == READING:
            raise InputError(f"Cannot resume: {self.path} has changed since the checkpoint.")
        log.warning(
            "%s has changed, or the release that began this run read it differently. So this "
            "resume is not exact.",
            self.path,
        )


class Demonstrations(FromFile):
    """`columns` has `obs`, `next_obs`, `episode`, and `action` if the file has actions."""

    def __init__(
        self,
        path: Path,
        spec: Spec,
        selection: DemosConfig,
        needs: set[str],
        task: Task | None = None,
    ) -> None:
        """`needs` may hold `action` and `next_obs`."""
        self.path, pieces = path, []
        with naming(path):
            episodes = read_episodes(path, spec, selection, needs, task)
            median = int(np.median(episodes.lengths))
            # None if the file does not show its episodes.
            self.episode_steps = median if episodes.ends.has_order else None
            rows = int(np.ceil(episodes.lengths / selection.every).sum())
            require_room(2 * rows * spec.obs.size * np.float32().itemsize)
            for steps in flat_steps(episodes, spec):
                kept = steps["step"] % selection.every == 0
                kept &= steps["has_next"] | ("next_obs" not in needs)
                pieces.append({name: steps[name][kept] for name in KEPT if name in steps})
            if not sum(len(piece["obs"]) for piece in pieces):
                raise InputError("no steps are left to learn from")
        self.columns = {name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]}

    def __len__(self) -> int:
        return len(self.columns["obs"])

    def take(self, rows: Array) -> Columns:
        return {**{name: column[rows] for name, column in self.columns.items()}, "row": rows}
