"""Behavioural cloning: the likelihood of demonstrated actions."""

import numpy as np
import torch
from torch import Tensor

from rl_train.algos.cloning_settings import Cloning
from rl_train.core.protocols import Batch, Columns, Learner, Report, Transform, Update
from rl_train.core.schedule import Clock
from rl_train.demos.rows import Demonstrations
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.actions import action_loss

MOST_VALIDATED = 2000


class Cloner(Learner):
    saved = ("actor", "optimiser")

    def __init__(self, settings: Cloning, actor: StochasticActor, demos: Demonstrations) -> None:
        self.settings, self.actor, self.demos = settings, actor, demos
        self.optimiser = settings.optimise(actor.parameters())
        self.label: Transform = lambda rows: rows  # supplies actions, if the file has none
        # The last rows, since a step's neighbours would give it away.
        self.training_rows = max(round((1 - settings.held_out) * len(demos)), 1)
        actor.inputs.observe(actor.tensor(demos.columns["obs"][: self.training_rows]))

    def draw(self, rng: np.random.Generator) -> Columns:
        return self.demos.take(rng.integers(self.training_rows, size=self.settings.batch_size))

    def update(self, batch: Batch, clock: Clock) -> Update:
        loss = self._loss(batch["obs"], batch["action"])
        return Update(
            {"actor_loss": loss, "grad_norm": self.optimiser.minimise(loss, clock.progress)}
        )

    @torch.no_grad()
    def validate(self) -> Report:
        rows = np.arange(self.training_rows, len(self.demos))[-MOST_VALIDATED:]
        if not len(rows):
            return {}
        held = self.label(self.demos.take(rows))
        loss = self._loss(self.actor.tensor(held["obs"]), self.actor.tensor(held["action"]))
        return {"train/validation_loss": float(loss)}

    def _loss(self, obs: Tensor, action: Tensor) -> Tensor:
        """A Gaussian keeps its deviation, so its loss is the squared error of its mean."""
        guess = self.actor.mlp.forward(self.actor.inputs.forward(obs))
        return action_loss(guess, action, self.actor.spec.action).mean()
