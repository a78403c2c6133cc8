"""PPO under a limit on episode cost, with a PID-controlled multiplier (Stooke et al. 2020)."""

import copy
import math

import torch
from torch import Tensor

from rl_train.algos.on_policy import Metrics
from rl_train.algos.on_policy_settings import CPPO
from rl_train.algos.ppo import PPOLearner
from rl_train.core.protocols import Array, Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.device import Device
from rl_train.nets.optimiser import gradient_norm
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.policy_losses import clipped_surrogate_loss

MULTIPLIER_CEILINGS = {"sum": math.inf, "difference": 1.0, "plain": 100.0}
BALANCE_RANGE = (0.1, 10.0)
BALANCE_RATE = 0.1
REWARD, COST = 0, 1


class PidMultiplier(Stateful):
    saved = ("integral", "proportional", "recent_costs", "value")

    def __init__(self, settings: CPPO) -> None:
        self.settings = settings
        self.integral = self.proportional = self.value = 0.0
        self.recent_costs: list[float] = []  # smoothed, oldest first

    def update(self, cost: float, limit: float) -> None:
        s, ceiling = self.settings, MULTIPLIER_CEILINGS[self.settings.objective]
        self.integral = min(max(self.integral + s.ki * (cost - limit), 0.0), ceiling)
        self.proportional += (1 - s.smoothing) * (cost - limit - self.proportional)
        # Starting from the first cost, not from zero, avoids a false derivative.
        history = self.recent_costs or [cost]
        smoothed = history[-1] + (1 - s.smoothing) * (cost - history[-1])
        rise = max(smoothed - history[0], 0.0)
        self.recent_costs = [*history, smoothed][-s.derivative_delay :]
        self.value = min(max(s.kp * self.proportional + self.integral + s.kd * rise, 0.0), ceiling)


class CPPOLearner(PPOLearner):
    saved = ("multiplier", "balance", "episode_cost")
    signal_count = 2
    steps_alike = False
    settings: CPPO

    def __init__(self, settings: CPPO, actor: StochasticActor, device: Device) -> None:
        super().__init__(settings, actor, device)
        self.multiplier = PidMultiplier(settings)
        self.balance = 1.0  # scales the cost's loss to pull as hard as the reward's
        self.episode_cost = settings.cost_limit
        self.violation = 0.0

    def update(self, batch: Batch, clock: Clock) -> Update:
        s = self.settings
        if (ended := batch["terminated"] | batch["truncated"]).any():
            self.episode_cost = float(batch["episode_cost"][ended].mean())
        limit = s.cost_limit
        if s.final_cost_limit is not None and clock.steps >= s.limit_changes_at:
            limit = s.final_cost_limit
        self.violation = max(self.episode_cost - limit, 0.0) / s.cost_scale
        self.multiplier.update(self.episode_cost / s.cost_scale, limit / s.cost_scale)
        return super().update(batch, clock)

    def signals(self, batch: Batch, goes_on: Array) -> list[Array]:
        cost = batch["cost"].cpu().numpy() / self.settings.cost_scale
        return [*super().signals(batch, goes_on), cost]

    def improve(self, data: Batch, clock: Clock) -> Metrics:
        if self.settings.balancing != "none":
            measure = self._kl_pull if self.settings.balancing == "kl" else self._gradient_pull
            ratio = measure(data, REWARD, clock) / max(measure(data, COST, clock), 1e-8)
            low, high = BALANCE_RANGE
            self.balance += BALANCE_RATE * (min(max(ratio, low), high) - self.balance)
        metrics = super().improve(data, clock)
        return {**metrics, "cost_multiplier": self.multiplier.value, "cost_balance": self.balance}

    def policy_loss(self, ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
        s, multiplier = self.settings, self.multiplier.value
        reward_loss, cost_loss = (_loss(ratio, advantage, which, clip) for which in (REWARD, COST))
        reward_weight = 1 - multiplier if s.objective == "difference" else 1.0
        cost_weight = multiplier * self.balance + s.quadratic_weight * self.violation
        loss = reward_weight * reward_loss + cost_weight * cost_loss
        return loss / (1 + multiplier) if s.objective == "sum" else loss

    def value_loss(self, errors: Tensor) -> Tensor:
        return errors[:, REWARD].mean() + self.settings.cost_value_weight * errors[:, COST].mean()

    def _loss_on(self, minibatch: Batch, which: int, clock: Clock) -> Tensor:
        ratio = self.ratio(self.predict(minibatch)[0], minibatch)
        return _loss(ratio, minibatch["advantage"], which, self.clip(clock))

    def _gradient_pull(self, data: Batch, which: int, clock: Clock) -> float:
        loss = self._loss_on(self.whole(data), which, clock)
        return float(gradient_norm(torch.autograd.grad(loss, self.trust_region.parameters)))

    def _kl_pull(self, data: Batch, which: int, clock: Clock) -> float:
        """How far one epoch on this signal alone would move the policy. Nothing is kept."""
        before = copy.deepcopy(self.state_dict())
        for minibatch in self.minibatches(data):
            self.optimiser.minimise(self._loss_on(minibatch, which, clock), clock.progress)
        with torch.no_grad():
            everything = self.whole(data)
            kl = self.distribution.kl(everything["old_params"], self.predict(everything)[0]).mean()
        self.load_state_dict(before)
        return float(kl)


def _loss(ratio: Tensor, advantage: Tensor, which: int, clip: float) -> Tensor:
    gain = advantage[:, REWARD] if which == REWARD else -advantage[:, COST]
    return clipped_surrogate_loss(ratio, gain, clip)
