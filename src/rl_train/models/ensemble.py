"""The probabilistic dynamics ensemble (Chua et al. 2018)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.models.endings import NEVER, EndingClassifier
from rl_train.nets.control import normal
from rl_train.nets.mlp import Layers, Mlp
from rl_train.nets.scaling import Normaliser

LOG_VARIANCE_RANGE = (-10.0, 0.5)  # at first; the bounds are learned
NO_CLIP = 1e4
MIN_STD = 1e-5


class Output(NamedTuple):
    """A Gaussian over the standardised change of state, with the reward last."""

    mean: Tensor
    log_variance: Tensor
    end_logit: Tensor  # has no entry where a classifier tells endings


class Prediction(NamedTuple):
    state: Tensor
    reward: Tensor
    end_chance: Tensor


class Draws(NamedTuple):
    """The randomness of one step."""

    order: Tensor  # of the rows, padded so that each elite takes an equal share
    noise: Tensor | None  # standard normal; None predicts the mean


class Ensemble(nn.Module):
    elite: Tensor
    low: Tensor
    high: Tensor

    def __init__(
        self,
        state: int,
        action: int,
        hidden: Sequence[int],
        members: int,
        elites: int,
        ending_hidden: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        sizes = {"state": state, "action": action, "hidden": list(hidden)}
        self.layout: dict[str, Any] = {
            **sizes,
            "members": members,
            "elites": elites,
            "ending_hidden": ending_hidden,
        }
        self.members, self.outcomes = members, state + 1
        outputs = 2 * self.outcomes + (ending_hidden is None)
        self.mlp = Mlp([state + action, *hidden, outputs], members)
        self.ending = None if ending_hidden is None else EndingClassifier(state, ending_hidden)
        self.variance_bounds = nn.Parameter(
            torch.tensor(LOG_VARIANCE_RANGE).repeat(state + 1, 1).T.contiguous()
        )
        self.inputs = Normaliser(state + action, clip=10.0, min_std=1e-3)
        self.changes = Normaliser(self.outcomes, NO_CLIP, MIN_STD)
        self.register_buffer("elite", torch.arange(elites))
        # Of the next states and rewards that it has been fitted to.
        self.register_buffer("low", torch.zeros(self.outcomes))
        self.register_buffer("high", torch.zeros(self.outcomes))
        self._elite_layers: Layers = []

    @property
    def is_fitted(self) -> bool:
        return bool(self.inputs.count > 0)

    @property
    def has_seen_endings(self) -> bool:
        return self.ending is not None and bool(self.ending.log_odds > NEVER)

    def observe(self, inputs: Tensor, changes: Tensor, outcomes: Tensor) -> None:
        seen = (
            torch.cat([outcomes, self.low[None], self.high[None]]) if self.is_fitted else outcomes
        )
        self.low.copy_(seen.amin(0))
        self.high.copy_(seen.amax(0))
        self.inputs.observe(inputs)
        self.changes.observe(changes)

    def forward(self, x: Tensor) -> Output:
        """From normalised inputs `[members, rows, inputs]`."""
        return self._output(self._propagate(x, self.mlp.layers(self.mlp.flat)))

    def predict(
        self, state: Tensor, action: Tensor, rng: np.random.Generator, sample: bool
    ) -> Prediction:
        """Each row by a random elite. Finite, and near what has been seen, whatever the weights."""
        return self.predict_given(state, action, self.draw(len(state), rng, sample))

    def draw(self, rows: int, rng: np.random.Generator, sample: bool) -> Draws:
        order = torch.from_numpy(rng.permutation(rows + -rows % len(self.elite)))
        noise = normal(rng, (rows, self.outcomes), self.low) if sample else None
        return Draws(order.to(self.low.device), noise)

    def predict_given(self, state: Tensor, action: Tensor, draws: Draws) -> Prediction:
        rows, order = len(state), draws.order
        x = self.inputs.forward(torch.cat([state, action], -1)).index_select(0, order % rows)
        x = x.view(len(self.elite), -1, x.shape[-1])
        shuffled = self._propagate(x, self._elite_layers or self._layers_of_elites()).flatten(0, 1)
        out = torch.empty_like(shuffled).index_copy_(0, order, shuffled)[:rows]

        change = out[:, : self.outcomes]
        if draws.noise is not None:
            std = (0.5 * self._output(out).log_variance).exp()
            change = torch.addcmul(change, std, draws.noise)
        outcome = self.changes.inverse(change).nan_to_num_(0.0)
        outcome[:, :-1] += state
        span = self.high - self.low
        outcome.clamp_(self.low - span, self.high + span)
        after, reward = outcome[:, :-1], outcome[:, -1]
        ends = out[:, -1].sigmoid() if self.ending is None else self.ending(self.scaled(after))
        return Prediction(after, reward, ends.nan_to_num(0.0))

    def scaled(self, state: Tensor) -> Tensor:
        size = state.shape[-1]
        return (state - self.inputs.mean[:size]) * self.inputs.scale[:size]

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """For many predictions in a row: gathering the elites' weights is slow."""
        before, self._elite_layers = self._elite_layers, self._layers_of_elites()
        try:
            yield
        finally:
            self._elite_layers = before

    def _layers_of_elites(self) -> Layers:
        layers = self.mlp.layers(self.mlp.flat)
        return [(weight[self.elite], bias[self.elite]) for weight, bias in layers]

    def _propagate(self, x: Tensor, layers: Layers) -> Tensor:
        for depth, (weight, bias) in enumerate(layers):
            x = torch.baddbmm(bias, functional.silu(x) if depth else x, weight)
        return x

    def _output(self, out: Tensor) -> Output:
        mean, raw, end_logit = out.tensor_split([self.outcomes, 2 * self.outcomes], -1)
        low, high = self.variance_bounds
        log_variance = low + functional.softplus(high - functional.softplus(high - raw) - low)
        return Output(mean, log_variance, end_logit)
