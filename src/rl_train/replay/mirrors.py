"""Reflecting replayed transitions by the symmetries that a task declares (Lin et al. 2020)."""

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Columns
from rl_train.core.state import Stateful
from rl_train.envs.config import Entries, EnvConfig
from rl_train.envs.task import Task
from rl_train.replay.build import side_loaders
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.wiring.wiring import Wiring


def build(config: EnvConfig, run: Wiring) -> None:
    if config.mirrors and run.task.knowledge.symmetries and "mirrorable" in run.traits:
        mirrors = run.keep("mirrors", Mirrors(run.task, run.rng("mirrors")))
        for loader in (run.require(BatchLoader), *side_loaders(run).mirrored):
            loader.add(Stage.AUGMENT, mirrors)


class Mirrors(Stateful):
    """Applies each symmetry to a random half of the windows."""

    saved = ("rng",)

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self.rng = rng
        # One affine map for every combination of the symmetries, the identity first.
        self.sign = np.ones((1, task.spec.obs.size), np.float32)
        self.shift = np.zeros_like(self.sign)
        self.action_sign = np.ones((1, task.spec.action.size), np.float32)
        for mirror in task.knowledge.symmetries:
            if (
                not task.spec.action.continuous
                or max(mirror.action, default=0) >= task.spec.action.size
            ):
                raise InputError("env.mirrors needs Box actions that include the mirrored entries.")
            sign, shift, action_sign = self.sign.copy(), self.shift.copy(), self.action_sign.copy()
            reflected = task.flat_indices(mirror.reflect)
            flipped = reflected + task.flat_indices(Entries(observation=mirror.negate))
            sign[:, flipped] *= -1
            shift[:, flipped] *= -1
            shift[:, reflected] += 2 * mirror.centre
            action_sign[:, mirror.action] *= -1
            self.sign = np.concatenate([self.sign, sign])
            self.shift = np.concatenate([self.shift, shift])
            self.action_sign = np.concatenate([self.action_sign, action_sign])

    def __call__(self, batch: Columns) -> Columns:
        chosen = self.rng.integers(len(self.sign), size=batch["row"].shape[-1])
        sign, shift = self.sign.take(chosen, axis=0), self.shift.take(chosen, axis=0)
        return {
            **batch,
            **{key: batch[key] * sign + shift for key in ("obs", "next_obs") if key in batch},
            "action": batch["action"] * self.action_sign.take(chosen, axis=0),
        }
