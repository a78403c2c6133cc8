"""Refitting the ensemble, at a cost that does not grow with the replay."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rl_train.core.protocols import Batch, Columns, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.data.held_out import is_held_out
from rl_train.data.store import Store
from rl_train.models.ensemble import Belief, Ensemble
from rl_train.models.settings import Model
from rl_train.nets.optimiser import Optimiser

HELD_OUT_ONE_IN = 5
MOST_HELD_OUT = 1000
LEAST_GAIN = 0.01  # of a member's held-out error, to count as progress
BOUNDS_PENALTY = 0.01
STEPS_BETWEEN_CHECKS = 25


def bounded_sample(store: Store, most: int, rng: np.random.Generator) -> Columns:
    """Up to `most` distinct real steps, half of them the newest."""
    older = max(len(store) - most // 2, 0)
    drawn = rng.choice(older, min(older, most // 2), replace=False)
    rows = store.rows(np.concatenate([drawn, np.arange(older, len(store))]))
    return {**store.gather(rows), "held_out": is_held_out(rows, HELD_OUT_ONE_IN)}


def gaussian_loss(belief: Belief, target: Tensor) -> Tensor:
    """Twice the negative log-likelihood, without its constant, of each entry."""
    return (belief.mean - target).square() / belief.log_variance.exp() + belief.log_variance


class EnsembleLearner(Learner):
    saved = ("ensemble", "optimiser")

    def __init__(self, settings: Model, ensemble: Ensemble, learns_reward: bool) -> None:
        self.settings, self.ensemble, self.learns_reward = settings, ensemble, learns_reward
        self.optimiser = Optimiser(
            ensemble.parameters(), settings.lr, weight_decay=settings.weight_decay
        )

    def update(self, batch: Batch, clock: Clock) -> Update:
        s, ensemble = self.settings, self.ensemble
        state, after = (batch[name][:, : ensemble.outcomes - 1] for name in ("obs", "next_obs"))
        reward = batch["reward"][:, None] * self.learns_reward
        inputs, change = (
            torch.cat([state, batch["action"]], -1),
            torch.cat([after - state, reward], -1),
        )
        ensemble.observe(inputs, change, torch.cat([after, reward], -1))
        x, target = ensemble.inputs.forward(inputs), ensemble.changes.forward(change)
        ended = (batch["terminated"] & self.learns_reward).float()
        held, training = (mask.nonzero()[:, 0] for mask in (batch["held_out"], ~batch["held_out"]))
        if not (len(held) and len(training)):  # a handful of rows
            held = training = torch.arange(len(x), device=x.device)
        held = held[torch.randperm(len(held))[:MOST_HELD_OUT]]

        best_error, best = self._errors(x[held], target[held]), ensemble.mlp.flat.detach().clone()
        steps = stalled = 0
        while steps < s.most_steps and stalled <= s.patience:
            for _ in range(min(STEPS_BETWEEN_CHECKS, s.most_steps - steps)):
                rows = training[torch.randint(len(training), (ensemble.members, s.batch_size))]
                loss = self._descend(x[rows], target[rows], ended[rows])
                steps += 1
            error = self._errors(x[held], target[held])
            stalled = 0 if (error < (1 - LEAST_GAIN) * best_error).any() else stalled + 1
            self._copy_members(error < best_error, ensemble.mlp.flat.detach(), best)
            best_error = torch.fmin(best_error, error)

        ensemble.mlp.flat.detach().copy_(best)
        ensemble.elite.copy_(best_error.argsort()[: len(ensemble.elite)])
        validation = best_error[ensemble.elite]
        return Update({"training_loss": loss, "validation_loss": validation, "steps": steps})

    def _descend(self, x: Tensor, target: Tensor, ended: Tensor) -> Tensor:
        belief = self.ensemble.forward(x)
        likelihood = gaussian_loss(belief, target)
        # Weighting by the deviation (Seitzer et al. 2022) stops easy entries drowning hard ones.
        weighted = likelihood * (0.5 * belief.log_variance.detach()).exp()
        ending = functional.binary_cross_entropy_with_logits(belief.end_logit, ended)
        least, most = self.ensemble.variance_bounds
        loss = (weighted.mean() + ending) * len(x) + BOUNDS_PENALTY * (most - least).mean()
        self.optimiser.minimise(loss)
        return likelihood.detach()

    @torch.no_grad()
    def _errors(self, x: Tensor, target: Tensor) -> Tensor:
        belief = self.ensemble.forward(x.expand(self.ensemble.members, -1, -1))
        return (belief.mean - target).square().mean((1, 2))

    def _copy_members(self, chosen: Tensor, source: Tensor, into: Tensor) -> None:
        layers = self.ensemble.mlp.layers
        for theirs, ours in zip(layers(source), layers(into), strict=True):
            for new, old in zip(theirs, ours, strict=True):
                old[chosen] = new[chosen]
