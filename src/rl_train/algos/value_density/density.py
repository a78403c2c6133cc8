"""What UVD and VDI share: a normalising flow over future states, given a state and an action."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.algos.value_density.config import DensityConfig, ValueDensityConfig
from rl_train.core.protocols import Columns, Learner
from rl_train.core.schedule import PerStep
from rl_train.core.state import Stateful
from rl_train.nets.optimiser import Optimiser
from rl_train.replay.build import side_loader
from rl_train.replay.loader import ReplayLoader, Stage
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring

MAX_GRAD_NORM = 1.0
WEIGHT_DECAY = 1e-5


class FutureState(Stateful):
    """Folds each window into its first step, whose `next_obs` is k steps later than usual.

    k has probability proportional to `decay ** k`, so the loss needs no weights. Past an
    episode's end its last observation stands.
    """

    saved = ("rng",)

    def __init__(self, decay: float, rng: np.random.Generator) -> None:
        self.decay, self.rng = decay, rng

    def __call__(self, batch: Columns) -> Columns:
        horizon, count = batch["row"].shape
        weights = self.decay ** np.arange(horizon)
        offsets = self.rng.choice(horizon, count, p=weights / weights.sum())
        first = {name: batch[name][0] for name in ("obs", "action", "row")}
        return {**first, "next_obs": batch["next_obs"][offsets, np.arange(count)]}


class DensityLearner(Learner):
    saved: ClassVar[Sequence[str]] = ("networks", "optimiser")

    def __init__(self, config: DensityConfig, networks: nn.Module) -> None:
        self.density, self.networks = config, networks
        self.optimiser = Optimiser(
            networks.parameters(),
            config.lr,
            max_grad_norm=MAX_GRAD_NORM,
            weight_decay=WEIGHT_DECAY,
        )

    def blurred(self, x: Tensor) -> Tensor:
        """Exact repeats, as of an object at rest, would make the density infinite."""
        return x + self.density.noise * torch.randn_like(x)


def train_density(
    config: ValueDensityConfig, run: Wiring, learner: DensityLearner, decay: float
) -> ReplayLoader:
    d = config.density
    loader = side_loader(run, "density", d.batch_size, d.horizon, d.newest)
    loader.add(Stage.FOLD, run.keep("density/offsets", FutureState(decay, run.rng("offsets"))))
    schedule = PerStep(d.updates_per_step, config.learning_starts)
    run.train_before_main("density", Trainer(learner, loader, schedule))
    return loader
