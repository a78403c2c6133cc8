"""Conditional flow matching on the chunks of actions that follow demonstrated observations."""

import numpy as np
import torch
from torch import Tensor

from rl_train.algos.bc.learner import ROUND_STEPS
from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.algos.flow_bc.config import FlowBCConfig
from rl_train.algos.flow_bc.policy import FlowPolicy
from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Batch, Columns, Learner, Report, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.demos.build import open_examples
from rl_train.demos.dataset import Examples, spread
from rl_train.replay.build import add_buffer, sampled_loader
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.interfaces import Rounds
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

ROUNDING, SPREAD_OF_CONSTANTS = 1e-6, 0.01


class FlowBCLearner(Learner):
    saved = ("actor", "optimiser")

    def __init__(self, config: FlowBCConfig, actor: FlowPolicy, demos: Examples) -> None:
        self.config, self.actor, self.demos = config, actor, demos
        self.optimiser = make_optimiser(config, actor.parameters())
        self.training_size = size = demos.training_size(config.held_out)
        for obs in demos.observations(size):
            actor.inputs.observe(actor.tensor(obs))
        actions = actor.tensor(demos.columns["action"][:size])
        actor.mean.copy_(actions.mean(0))
        deviation = actions.std(0, correction=0)
        actor.spread.copy_(deviation.where(deviation > ROUNDING, SPREAD_OF_CONSTANTS))

    @classmethod
    def build(cls, config: FlowBCConfig, run: Wiring) -> None:
        if config.chunk > 1 and config.demos.every > 1:
            raise InputError("A chunk needs every step. Set algo.demos.every=1 or algo.chunk=1.")
        add_buffer(run, ROUND_STEPS)
        run.provide(Rounds, run.require(Rounds)._replace(collects=False))
        head = config.model_dump(include={"chunk", "flow_steps"})
        run.policy = run.behaviour = actor = make_policy(
            FlowPolicy, config, config.actor, run, **head
        )
        demos = open_examples(config.demos, run)
        if config.chunk > 1 and demos.episode_steps is None:
            raise InputError(
                f"Cannot use {demos.path}: its steps are shuffled, or their episodes are not "
                "marked, and a chunk needs them in order. Set algo.chunk=1."
            )
        learner = cls(config, actor, demos)
        loader = run.provide(BatchLoader, sampled_loader(run, MAIN, learner.draw))
        run.trainers[MAIN] = Trainer(learner, loader, PerStep(1))
        run.hooks.reporters.append(learner.validate)

    def draw(self, rng: np.random.Generator) -> Columns:
        return self.chunks(rng.integers(self.training_size, size=self.config.batch_size))

    def chunks(self, rows: Array) -> Columns:
        """Past an episode's end `valid` is false, and its last action is repeated."""
        episodes, batch = self.demos.columns["episode"], self.demos.take(rows)
        last = episodes.searchsorted(batch["episode"], "right")[:, None] - 1
        later = rows[:, None] + np.arange(self.config.chunk)
        actions = self.demos.columns["action"][np.minimum(later, last)]
        return {"obs": batch["obs"], "action": actions, "valid": later <= last, "row": rows}

    def update(self, batch: Batch, clock: Clock) -> Update:
        inputs = self.actor.inputs
        features = inputs.encode(inputs.shifted(inputs.prepare(batch["obs"]), inputs.shift))
        loss = self._loss(features, batch)
        return Update(
            {"actor_loss": loss, "grad_norm": self.optimiser.minimise(loss, clock.progress)}
        )

    @torch.no_grad()
    def validate(self) -> Report:
        rows = spread(self.training_size, len(self.demos), self.actor.spec.obs.size)
        if not len(rows):
            return {}
        held = {name: self.actor.tensor(values) for name, values in self.chunks(rows).items()}
        # The same noise each time, so that two losses differ only by the weights.
        generator = torch.Generator(held["obs"].device).manual_seed(0)
        loss = self._loss(self.actor.inputs.forward(held["obs"]), held, generator)
        return {"train/validation_loss": float(loss)}

    def _loss(
        self, features: Tensor, batch: Batch, generator: torch.Generator | None = None
    ) -> Tensor:
        """|v(s, (1 - t) z + t a, t) - (a - z)|^2, with z ~ N(0, I) and t ~ U(0, 1)."""
        actor, valid = self.actor, batch["valid"]
        action = ((batch["action"] - actor.mean) / actor.spread).flatten(1)
        noise = torch.empty_like(action).normal_(generator=generator)
        time = action.new_empty(len(action), 1).uniform_(generator=generator)
        error = actor.velocity(features, noise.lerp(action, time), time) - (action - noise)
        return (error.square().view(*valid.shape, -1).mean(-1) * valid).sum() / valid.sum()
