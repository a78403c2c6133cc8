"""A file's episodes as flat transitions, for the imitation methods."""

import logging
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Spec
from rl_train.core.state import State
from rl_train.demos.config import DemosConfig
from rl_train.demos.opening import read_episodes
from rl_train.demos.reading import naming
from rl_train.demos.sizes import Footprint
from rl_train.demos.steps import flat_steps
from rl_train.envs.task import Task
from rl_train.nets.policy import SavedPolicy

log = logging.getLogger(__name__)

KEPT = ("obs", "next_obs", "action", "episode")
READING = 2  # rises when some files come to be read differently
FLOATS_AT_ONCE = 2**25
MAX_VALIDATED = 2000


class FromFile:
    """A checkpoint holds only a checksum, and a resumed run reads the file again."""

    path: Path
    checksum: list[int]

    def state_dict(self) -> State:
        return {"checksum": self.checksum, "reading": READING}

    def load_state_dict(self, state: State) -> None:
        if state["checksum"] == self.checksum:
            return
        if state["reading"] == READING:
            raise InputError(f"Cannot resume: {self.path} has changed since the checkpoint.")
        log.warning(
            "%s has changed, or the release that began this run read it differently. So this "
            "resume is not exact.",
            self.path,
        )


def checksum(values: Array, so_far: int = 0) -> int:
    return zlib.crc32(np.ascontiguousarray(values).data, so_far)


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
        self.path, self.spec, self.every = path, spec, selection.every
        self.columns: Columns = {}
        sums, filled = dict.fromkeys(KEPT, 0), 0
        with naming(path):
            episodes = read_episodes(path, spec, selection, needs, task, self._footprint())
            median = int(np.median(episodes.lengths))
            # None if the file does not show its episodes.
            self.episode_steps = median if episodes.ends.has_order else None
            rows = int(np.ceil(episodes.lengths / selection.every).sum())
            for steps in flat_steps(episodes):
                kept = steps["step"] % selection.every == 0
                kept &= steps["has_next"] | ("next_obs" not in needs)
                piece = {name: steps[name][kept] for name in KEPT if name in steps}
                sums = {name: checksum(piece[name], sums[name]) for name in piece}
                for name, values in self._packed(piece).items():
                    if name not in self.columns:
                        self.columns[name] = np.empty((rows, *values.shape[1:]), values.dtype)
                    self.columns[name][filled : filled + len(values)] = values
                filled += int(kept.sum())
            if not filled:
                raise InputError("no steps are left to learn from")
        self.columns = {name: column[:filled] for name, column in self.columns.items()}
        self.checksum = list(sums.values())
        self.episodes, self.validated = len(episodes.lengths), episodes.validated

    def __len__(self) -> int:
        return len(self.columns["episode"])

    def take(self, rows: Array) -> Columns:
        return {**{name: column[rows] for name, column in self.columns.items()}, "row": rows}

    def training_size(self, held_out: float) -> int:
        """The rows before the episodes that are held out."""
        count = training_count(self.episodes, self.validated, held_out)
        return int(self.columns["episode"].searchsorted(count))

    def observations(self, stop: int) -> Iterator[Array]:
        """Those before row `stop`, in as few even samples as are small enough."""
        count = -(-stop * self.spec.obs.size // FLOATS_AT_ONCE)
        return (self.take(np.arange(first, stop, count))["obs"] for first in range(count))

    def _footprint(self) -> Footprint:
        return Footprint(8 * self.spec.obs.stack, 8)

    def _packed(self, piece: Columns) -> Columns:
        return piece


class Examples(Demonstrations):
    """For cloning: no next observations, images as bytes, and only what the policy reads.

    The other entries, which the file need not have, are taken as zeros.
    """

    def __init__(self, path: Path, policy: SavedPolicy, selection: DemosConfig, task: Task) -> None:
        super().__init__(path, policy.own_spec, selection, {"action"}, task)
        self.whole = whole = policy.spec.obs
        self.places = whole.columns_of(self.spec.obs) if self.spec.obs.size < whole.size else None

    def take(self, rows: Array) -> Columns:
        batch = super().take(rows)
        obs = np.concatenate([batch.pop("pixels"), batch["obs"]], 1, dtype=np.float32)
        if self.places is None:
            return {**batch, "obs": obs}
        batch["obs"] = np.zeros((len(rows), self.whole.size), np.float32)
        batch["obs"][:, self.places] = obs
        return batch

    def _footprint(self) -> Footprint:
        return Footprint(self.spec.obs.stack)

    def _packed(self, piece: Columns) -> Columns:
        pixels, others = np.split(piece["obs"], [self.spec.obs.pixels], 1)
        kept = {name: piece[name] for name in ("action", "episode")}
        return {**kept, "pixels": pixels.astype(np.uint8), "obs": others}


def training_count(episodes: int, validated: int, held_out: float) -> int:
    """How many episodes come before those that are held out. At least one does."""
    held = validated or max(round(held_out * episodes), 1)
    return max(episodes - held, 1) if held_out else episodes


def spread(start: int, stop: int, obs_size: int) -> Array:
    """As many of these rows as are worth validating on, evenly spaced."""
    count = min(stop - start, MAX_VALIDATED, max(FLOATS_AT_ONCE // obs_size, 1))
    return np.linspace(start, stop, count, endpoint=False).astype(int)
