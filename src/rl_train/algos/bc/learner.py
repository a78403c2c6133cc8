"""Behavioural cloning: the likelihood of demonstrated actions."""

from collections.abc import Callable, Hashable
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rl_train.algos.bc.config import CloningConfig
from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.core.protocols import Batch, Columns, Learner, Report, Transform, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.demos.build import open_examples
from rl_train.demos.dataset import Demonstrations, spread
from rl_train.nets.inputs import suits_variants
from rl_train.nets.stochastic import FORBIDDEN_LOGIT, StochasticActor
from rl_train.ops.actions import action_loss
from rl_train.replay.build import add_buffer, sampled_loader
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.interfaces import Rounds
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

ROUND_STEPS = 100


class BCLearner(Learner):
    saved = ("actor", "optimiser", "holds_out")
    cuda_graphs = False

    def __init__(
        self, config: CloningConfig, actor: StochasticActor, demos: Demonstrations, by_episode: bool
    ) -> None:
        """`by_episode` holds out whole episodes, for a loss that is more than a report."""
        self.config, self.actor, self.demos, self.by_episode = config, actor, demos, by_episode
        self.optimiser = make_optimiser(config, actor.parameters())
        self.label: Transform = lambda batch: batch  # supplies actions, if the file has none
        # Validation takes the last transitions, since random ones are correlated with the rest.
        # The end of a single episode is shown nowhere else, so that is not held out.
        self.holds_out = bool(demos.columns["episode"].any())
        for obs in demos.observations(self.training_size):
            actor.inputs.observe(actor.tensor(obs))

    @classmethod
    def build(cls, config: CloningConfig, run: Wiring) -> None:
        add_buffer(run, ROUND_STEPS)
        run.provide(Rounds, run.require(Rounds)._replace(collects=False))
        learner = cls.join(config, run, lambda: open_examples(config.demos, run))
        run.trainers[MAIN] = Trainer(learner, run.require(BatchLoader), PerStep(1))

    @classmethod
    def join(cls, config: CloningConfig, run: Wiring, read: Callable[[], Demonstrations]) -> Self:
        """Gives the run the policy and a loader of demonstrations, but no schedule."""
        run.policy = run.behaviour = actor = make_policy(StochasticActor, config, config.actor, run)
        demos = read()
        learner = cls(config, actor, demos, bool(demos.validated) or not run.task.is_simulated)
        run.provide(BatchLoader, sampled_loader(run, MAIN, learner.draw))
        run.hooks.reporters.append(learner.validate)
        return learner

    @property
    def training_size(self) -> int:
        if self.by_episode:
            return self.demos.training_size(self.config.held_out)
        return max(round((1 - self.holds_out * self.config.held_out) * len(self.demos)), 1)

    def draw(self, rng: np.random.Generator) -> Columns:
        return self.demos.take(rng.integers(self.training_size, size=self.config.batch_size))

    @property
    def names_variants(self) -> bool:
        return suits_variants(self.actor.inputs, self.optimiser)

    def prepare(self) -> Hashable:
        return () if self.names_variants else None

    def update(self, batch: Batch, clock: Clock) -> Update:
        loss = self._loss(batch["obs"], batch["action"])
        return Update(
            {"actor_loss": loss, "grad_norm": self.optimiser.minimise(loss, clock.progress)}
        )

    @torch.no_grad()
    def validate(self) -> Report:
        rows = spread(self.training_size, len(self.demos), self.actor.spec.obs.size)
        if not len(rows):
            return {}
        held = self.label(self.demos.take(rows))
        loss = self._loss(self.actor.tensor(held["obs"]), self.actor.tensor(held["action"]))
        return {"train/validation_loss": float(loss)}

    def _loss(self, obs: Tensor, action: Tensor) -> Tensor:
        """A Gaussian keeps its standard deviation, so the loss is its mean's squared error."""
        prediction = self.actor.network.forward(self.actor.inputs.forward(obs))
        if (allowed := self.actor.spec.obs.allowed(obs)) is not None:
            prediction = prediction.masked_fill(~allowed, FORBIDDEN_LOGIT)
        return action_loss(prediction, action, self.actor.spec.action).mean()
