"""Fitted value iteration in the model, at states that were visited (Lowrey et al. 2019)."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.models.simulator import ModelStep
from rl_train.nets.control import normal
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.state_value import StateValue
from rl_train.nets.targets import polyak_update

MAX_GAMMA, LR, TAU, BATCH_SIZE = 0.99, 1e-3, 0.05, 128
# Of the actions that a backup compares, about the one that was taken.
SPREADS = (0.0, 0.1, 0.1, 0.2, 0.2, 0.4, 0.4, 0.8)
# It averages the best few. By the best alone, a state at the brink is worth as much as a safe one.
BEST = 4

Step = Callable[[Tensor, Tensor, np.random.Generator], ModelStep]


class ValueIteration(Learner):
    """`value` is the target network, so plans are ranked by an average of recent weights."""

    saved = ("value", "online", "optimiser", "rng")

    def __init__(
        self, value: StateValue, step: Step, is_used: Callable[[], bool], rng: np.random.Generator
    ) -> None:
        self.value, self.step, self.is_used, self.rng = value, step, is_used, rng
        self.online = deepcopy(value.mlp)
        self.optimiser = Optimiser(self.online.parameters(), LR, decay="linear")

    def update(self, batch: Batch, clock: Clock) -> Update:
        if not self.is_used():
            return Update({})
        value, obs, taken = self.value, batch["obs"][0], batch["action"][0]
        with torch.no_grad():
            noise = normal(self.rng, (len(SPREADS), *taken.shape), obs)
            actions = (taken + obs.new_tensor(SPREADS)[:, None, None] * noise).clamp(-1, 1)
            after, reward, end_chance = self.step(
                obs.repeat(len(SPREADS), 1), actions.flatten(0, 1), self.rng
            )
            value.inputs.observe(obs)
            value.rewards.observe(reward[:, None])
            returns = reward + value.gamma * (1 - end_chance) * value.forward(after)
            target = returns.view(len(SPREADS), -1).topk(BEST, 0).values.mean(0)
        predicted = self.online.forward(value.inputs.forward(obs)).squeeze(-1)
        loss = (predicted - target / value.unit).square().mean()
        self.optimiser.minimise(loss, clock.progress)
        polyak_update(value.mlp, self.online, TAU)
        return Update({"loss": loss, "target": target})
