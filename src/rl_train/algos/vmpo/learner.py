"""V-MPO (Song et al. 2020), with PopArt value normalisation (van Hasselt et al. 2016)."""

import torch
from torch import Tensor, nn

from rl_train.accel.cuda_graphs import Accelerator
from rl_train.algos.common.on_policy import OnPolicyLearner
from rl_train.algos.vmpo.config import VMPOConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.mlp import Mlp
from rl_train.nets.network import Network
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.distributions import Gaussian
from rl_train.ops.policy_losses import constraint_loss, weighted_likelihood_losses

ADVANTAGE_CLIP = 40.0
MIN_MULTIPLIER = 1e-8
MIN_STD = 0.01


class PopArt(Stateful):
    """Tracks the targets' mean and standard deviation, and rescales the critic to match."""

    saved = ("mean", "deviation")  # the standard deviation

    def __init__(self, critic: Network, rate: float) -> None:
        self.critic, self.rate = critic, rate
        self.mean, self.deviation = 0.0, 1.0

    @torch.no_grad()
    def observe(self, targets: Tensor) -> None:
        if not self.rate:
            return
        assert isinstance(self.critic, Mlp)
        mean = self.mean + self.rate * (float(targets.mean()) - self.mean)
        std = max(float(targets.std(correction=0)), MIN_STD)
        new_std = self.deviation + self.rate * (std - self.deviation)
        weight, bias = self.critic.layers(self.critic.flat.detach())[-1]
        weight.mul_(self.deviation / new_std)
        bias.mul_(self.deviation).add_(self.mean - mean).div_(new_std)
        self.mean, self.deviation = mean, new_std


class VMPOLearner(OnPolicyLearner):
    saved = ("multipliers", "multiplier_optimiser", "popart")
    steps_alike = False
    config: VMPOConfig

    def __init__(
        self, config: VMPOConfig, actor: StochasticActor, critic: Network, accelerator: Accelerator
    ) -> None:
        super().__init__(config, actor, critic, accelerator)
        device = actor.anchor.device
        # name: (bound, first multiplier)
        constraints = {"kl": (config.kl_bound, 5.0)}
        if isinstance(self.distribution, Gaussian):
            constraints = {
                "mean": (config.mean_bound, 1.0),
                "spread": (config.spread_bound, 1.0),
            }
        self.names = ["temperature", *(f"{name}_multiplier" for name in constraints)]
        bounds, firsts = zip(*constraints.values(), strict=True)
        self.bounds = torch.tensor(bounds, device=device)
        self.multipliers = nn.Parameter(torch.tensor([1.0, *firsts], device=device))
        self.multiplier_optimiser = Optimiser([self.multipliers], config.multiplier_lr)
        self.popart = PopArt(self.critic, config.popart_rate)

    def values(self, features: Tensor) -> Tensor:
        return super().values(features) * self.popart.deviation + self.popart.mean

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, rollout = self.config, self.estimate_advantages(batch, clock)
        self.popart.observe(rollout["target"])
        unit = self.popart.deviation
        advantage_unit = 1.0 if c.normalise_advantage else unit
        for minibatch in self.minibatches(rollout, c.epochs):
            params, value = self.predict(minibatch)
            advantage = minibatch["advantage"][:, 0] / advantage_unit
            policy_loss, temperature_loss = weighted_likelihood_losses(
                self.distribution.log_prob(params, minibatch["action"]),
                advantage.clamp(-ADVANTAGE_CLIP, ADVANTAGE_CLIP),
                self.multipliers[0],
                c.temperature_bound,
            )
            kl = torch.stack(self.distribution.kl_parts(minibatch["old_params"], params)).mean(1)
            duals = temperature_loss + constraint_loss(kl, self.multipliers[1:], self.bounds)
            value_loss = 0.5 * ((value - minibatch["target"]) / unit).square().mean()

            dual_gradient = torch.autograd.grad(duals, self.multipliers, retain_graph=True)
            metrics = self.gradient_step(policy_loss + duals, value_loss, params, minibatch, clock)
            self.multiplier_optimiser.step(dual_gradient)
            self.multipliers.detach().clamp_(min=MIN_MULTIPLIER)
        multipliers = dict(zip(self.names, self.multipliers.tolist(), strict=True))
        losses = {"actor_loss": policy_loss, "temperature_loss": temperature_loss}
        return self.finish(batch, rollout, {**metrics, **losses, **multipliers})
