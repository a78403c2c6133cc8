"""Replaying some transitions more than others, by what happened to their achieved goal."""

from collections.abc import Callable

import numpy as np

from rl_train.core.protocols import Array, InsertResult
from rl_train.envs.goals.objects import by_object
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import use_selector
from rl_train.replay.config import EnergyConfig
from rl_train.replay.selector import Selector
from rl_train.replay.sum_tree import SumTree
from rl_train.wiring.wiring import Wiring

GRAVITY = 9.81
POSE_SIZE = 7  # a position and a unit quaternion


def build_energy(config: EnergyConfig, run: Wiring) -> None:
    min_movement = run.task.success_radius if config.min_movement is None else config.min_movement

    objects = run.task.goals.objects if run.task.goals else 1

    def weigh(goals: Array) -> float:
        return sum(
            energy_gained(path, config.step_seconds, config.max_gain)
            for path in by_object(goals, objects).swapaxes(0, 1)
            if np.linalg.norm(path - path[0], axis=-1).max() > min_movement
        )

    buffer, rng = run.require(ReplayBuffer), run.rng("replay")
    use_selector(run, PathWeighted(buffer, rng, weigh, config.share, config.exponent))


def energy_gained(path: Array, step_seconds: float, max_gain: float) -> float:
    """The work done on an object of unit mass and inertia (Zhao and Tresp 2018).

    A goal of three or seven numbers has its height third; any other has only kinetic energy.
    """
    is_pose = path.shape[1] == POSE_SIZE
    position = path[:, :3] if is_pose else path
    energy = 0.5 * np.square(np.diff(position, axis=0) / step_seconds).sum(-1)
    if position.shape[1] == 3:
        energy += GRAVITY * (position[1:, 2] - position[0, 2])
    if is_pose:
        alignment = np.abs((path[1:, 3:] * path[:-1, 3:]).sum(-1)).clip(max=1)
        energy += 0.5 * np.square(2 * np.arccos(alignment) / step_seconds)
    return float(np.diff(energy, prepend=0).clip(0, max_gain).sum())


class PathWeighted(Selector):
    """Draws `share` of each batch by `weigh(an episode's path of achieved goals)`.

    That is one weight for the episode, or one for each transition. The rest of a batch is uniform,
    as is all of it while no finished episode has any weight.
    """

    saved = ("tree",)

    def __init__(
        self,
        buffer: ReplayBuffer,
        rng: np.random.Generator,
        weigh: Callable[[Array], Array | float],
        share: float,
        exponent: float = 1.0,
    ) -> None:
        super().__init__(buffer, rng)
        self.weigh, self.share, self.exponent = weigh, share, exponent
        self.tree = SumTree(buffer.size)

    def observe(self, inserted: InsertResult) -> None:
        self.tree.set(np.concatenate([inserted.rows.ravel(), inserted.evicted]), 0.0)
        for rows in inserted.episodes:
            self.tree.set(rows, self.weigh(self.buffer.achieved_path(rows)) ** self.exponent)

    def pick(self, batches: int, size: int) -> tuple[Array, None]:
        rows, _ = super().pick(batches, size)
        if self.tree.total > 0:
            weighted = round(self.share * size)
            found = self.tree.find(self.rng.random(batches * weighted))
            rows[:, :weighted] = found.reshape(batches, weighted)
        return rows, None
