"""PPO under a limit on episode cost, with a PID-controlled multiplier (Stooke et al. 2020)."""

import copy
import math

import torch
from torch import Tensor

from rl_train.accel.cuda_graphs import Accelerator
from rl_train.algos.common.on_policy_config import OnPolicyConfig
from rl_train.algos.cppo.config import CPPOConfig
from rl_train.algos.ppo.learner import PPOLearner
from rl_train.core.protocols import Array, Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.network import Network
from rl_train.nets.optimiser import gradient_norm
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.policy_losses import capped_ratio, clipped_surrogate_loss
from rl_train.wiring.wiring import Wiring

MAX_MULTIPLIERS = {"sum": math.inf, "difference": 1.0, "plain": 100.0}
BALANCE_RANGE = (0.1, 10.0)
BALANCE_RATE = 0.1
REWARD, COST = 0, 1


class PidMultiplier(Stateful):
    saved = ("integral", "proportional", "recent_costs", "value")

    def __init__(self, config: CPPOConfig) -> None:
        self.config = config
        self.integral = self.proportional = self.value = 0.0
        self.recent_costs: list[float] = []  # smoothed, oldest first

    def update(self, cost: float, limit: float) -> None:
        c, ceiling = self.config, MAX_MULTIPLIERS[self.config.objective]
        self.integral = min(max(self.integral + c.ki * (cost - limit), 0.0), ceiling)
        self.proportional += (1 - c.smoothing) * (cost - limit - self.proportional)
        # Starting from the first cost, not from zero, avoids a false derivative.
        history = self.recent_costs or [cost]
        smoothed = history[-1] + (1 - c.smoothing) * (cost - history[-1])
        rise = max(smoothed - history[0], 0.0)
        self.recent_costs = [*history, smoothed][-c.derivative_delay :]
        self.value = min(max(c.kp * self.proportional + self.integral + c.kd * rise, 0.0), ceiling)


class CPPOLearner(PPOLearner):
    saved = ("multiplier", "balance", "episode_cost")
    signal_count = 2
    steps_alike = False
    config: CPPOConfig

    def __init__(
        self, config: CPPOConfig, actor: StochasticActor, critic: Network, accelerator: Accelerator
    ) -> None:
        super().__init__(config, actor, critic, accelerator)
        self.multiplier = PidMultiplier(config)
        self.balance = 1.0  # scales the cost's loss to move the policy as far as the reward's
        self.episode_cost = config.cost_limit
        self.violation = 0.0

    @classmethod
    def build(cls, config: OnPolicyConfig, run: Wiring) -> None:
        assert isinstance(config, CPPOConfig)
        super().build(config, run)
        run.hooks.cost_limits.append(config.limit_at(run.clock.budget))

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        if (ended := batch["terminated"] | batch["truncated"]).any():
            self.episode_cost = float(batch["episode_cost"][ended].mean())
        limit = c.limit_at(clock.steps)
        self.violation = max(self.episode_cost - limit, 0.0) / c.cost_scale
        self.multiplier.update(self.episode_cost / c.cost_scale, limit / c.cost_scale)
        update = super().update(batch, clock)
        update.metrics |= {"cost_multiplier": self.multiplier.value, "cost_balance": self.balance}
        return update

    def signals(self, batch: Batch, goes_on: Array) -> list[Array]:
        cost = batch["cost"].cpu().numpy() / self.config.cost_scale
        return [*super().signals(batch, goes_on), cost]

    def estimate_advantages(self, batch: Batch, clock: Clock) -> Batch:
        rollout = super().estimate_advantages(batch, clock)
        if self.config.balancing != "none":
            measure = self._kl_of_epoch if self.config.balancing == "kl" else self._gradient_norm
            ratio = measure(rollout, REWARD, clock) / max(measure(rollout, COST, clock), 1e-8)
            low, high = BALANCE_RANGE
            self.balance += BALANCE_RATE * (min(max(ratio, low), high) - self.balance)
        return rollout

    def policy_loss(self, ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
        c, multiplier = self.config, self.multiplier.value
        reward_loss, cost_loss = (_loss(ratio, advantage, which, clip) for which in (REWARD, COST))
        reward_weight = 1 - multiplier if c.objective == "difference" else 1.0
        cost_weight = multiplier * self.balance + c.quadratic_weight * self.violation
        loss = reward_weight * reward_loss + cost_weight * cost_loss
        return loss / (1 + multiplier) if c.objective == "sum" else loss

    def value_loss(self, errors: Tensor) -> Tensor:
        return errors[:, REWARD].mean() + self.config.cost_value_weight * errors[:, COST].mean()

    def _loss_on(self, minibatch: Batch, which: int, clock: Clock) -> Tensor:
        log_prob = self.distribution.log_prob(self.predict(minibatch)[0], minibatch["action"])
        ratio = capped_ratio(log_prob - minibatch["old_log_prob"], self.config.ratio_cap)
        return _loss(ratio, minibatch["advantage"], which, self.clip(clock))

    def _gradient_norm(self, rollout: Batch, which: int, clock: Clock) -> float:
        loss = self._loss_on(self.whole(rollout), which, clock)
        return float(gradient_norm(torch.autograd.grad(loss, self.trust_region.parameters)))

    def _kl_of_epoch(self, rollout: Batch, which: int, clock: Clock) -> float:
        """How far one epoch on this signal alone would move the policy. Nothing is kept."""
        before = copy.deepcopy(self.state_dict())
        for minibatch in self.minibatches(rollout):
            self.optimiser.minimise(self._loss_on(minibatch, which, clock), clock.progress)
        with torch.no_grad():
            everything = self.whole(rollout)
            kl = self.distribution.kl(everything["old_params"], self.predict(everything)[0]).mean()
        self.load_state_dict(before)
        return float(kl)


def _loss(ratio: Tensor, advantage: Tensor, which: int, clip: float) -> Tensor:
    gain = advantage[:, REWARD] if which == REWARD else -advantage[:, COST]
    return clipped_surrogate_loss(ratio, gain, clip)
