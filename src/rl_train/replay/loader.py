"""Loaders turn stored transitions into a learner's batches."""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import torch

from rl_train.core.protocols import Array, Batch, Columns, Transform
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.resident import ResidentObservations
from rl_train.replay.selector import Selector

# Bounds the memory of one gather, and keeps it near the cache.
MAX_FLOATS_AT_ONCE = 2**19
NOT_STORED = -1  # the `row` of a transition from a model or a demonstration, or of padding


class Stage(IntEnum):
    """The fixed order of transforms, whatever the order in which parts are attached."""

    RELABEL = auto()
    FILTER = auto()
    REPLACE_REWARD = auto()
    BONUS = auto()
    FOLD = auto()
    AUGMENT = auto()
    MIX = auto()
    DEMOS = auto()


class BatchLoader:
    """Yields `[time, batch]` columns: all of the newest round, as on-policy learners want it."""

    def __init__(self, buffer: ReplayBuffer, device: torch.device) -> None:
        self.buffer, self.device = buffer, device
        self.transforms: list[tuple[Stage, Transform]] = []

    def add(self, stage: Stage, transform: Transform) -> None:
        self.transforms.append((stage, transform))
        self.transforms.sort(key=lambda entry: entry[0])

    def batches(self, count: int) -> Iterator[Batch]:
        for _ in range(count):
            rows = self.buffer.latest_round()
            yield self._prepare({**self.buffer.gather(rows), "valid": np.ones(rows.shape, bool)})

    def write_back(self, batch: Batch, columns: Batch) -> None:
        """A round is read once, so nothing written back could be used."""

    def transformed(self, columns: Columns) -> Columns:
        for _, transform in self.transforms:
            columns = transform(columns)
        return columns

    def _prepare(self, columns: Columns) -> Batch:
        columns = self.transformed(columns)
        return {
            name: torch.from_numpy(values).to(self.device)
            for name, values in columns.items()
            if values.dtype != object
        }


class ReplayLoader(BatchLoader):
    """Yields `[window, batch]` columns that start at the selector's transitions.

    `valid` is false past the episode's end (or, with `across_episodes`, past the newest step),
    where the last valid transition is repeated.
    """

    def __init__(
        self,
        selector: Selector,
        device: torch.device,
        batch_size: int,
        window: int = 1,
        across_episodes: bool = False,
    ) -> None:
        super().__init__(selector.buffer, device)
        self.selector = selector
        self.batch_size, self.window, self.across_episodes = batch_size, window, across_episodes
        self.surplus = 1  # batches drawn for each one yielded; a FILTER transform drops the rest

    def batches(self, count: int) -> Iterator[Batch]:
        floats = self.surplus * self.window * self.batch_size * self.buffer.spec.obs.size
        at_once = max(min(self.selector.max_batches_at_once, MAX_FLOATS_AT_ONCE // floats), 1)
        for done in range(0, count, at_once):
            batches = min(at_once, count - done)
            drawn = self._prepare(self._windows(batches * self.surplus, self.resident))
            if batches == 1:
                yield drawn
                continue
            axis = drawn["row"].dim() - 1
            pieces = [values.chunk(batches, axis) for values in drawn.values()]
            for batch in zip(*pieces, strict=True):
                yield dict(zip(drawn, batch, strict=True))

    def columns(self, batches: int) -> Columns:
        """So many batches side by side, as arrays."""
        return self.transformed(self._windows(batches, None))

    def write_back(self, batch: Batch, columns: Batch) -> None:
        wanted = {
            name: values.cpu().numpy()
            for name, values in columns.items()
            if name in self.buffer.columns or name in self.selector.listens_to
        }
        if wanted:
            rows = batch["row"].cpu().numpy()
            real = rows != NOT_STORED
            self.selector.feedback(rows[real], {name: v[real] for name, v in wanted.items()})

    @cached_property
    def resident(self) -> ResidentObservations | None:
        """Transforms run on the host, so any that reads observations keeps them there."""
        obs_unread = all(
            getattr(transform, "ignores_obs", False) for _, transform in self.transforms
        )
        if obs_unread and ResidentObservations.fits(self.buffer, self.device):
            return ResidentObservations(self.buffer, self.device)
        return None

    def _prepare(self, columns: Columns) -> Batch:
        batch = super()._prepare(columns)
        if self.resident is not None:
            batch.update({name: self.resident.look_up(batch[name]) for name in ("obs", "next_obs")})
        return batch

    def _windows(self, batches: int, resident: ResidentObservations | None) -> Columns:
        picked, weight = self.selector.pick(batches, self.batch_size)
        starts = picked.ravel()
        room: Array | int = 0
        if self.window > 1:
            room = (self.buffer.age if self.across_episodes else self.buffer.steps_after)(starts)
        offsets = np.arange(self.window)[:, None] + np.zeros_like(starts)
        rows = self.buffer.later(starts, np.minimum(offsets, room))
        if resident is None:
            columns = self.buffer.gather(rows)
        else:
            columns = {**self.buffer.gather_unobserved(rows), **resident.places(rows)}
        columns["valid"] = offsets <= room
        if weight is not None:
            columns["weight"] = np.tile(weight.ravel().astype(np.float32), (self.window, 1))
        return columns
