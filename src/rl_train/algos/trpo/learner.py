"""Trust region policy optimisation (Schulman et al. 2015)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rl_train.algos.common.on_policy import Metrics, OnPolicyLearner
from rl_train.algos.trpo.config import TRPOConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.ops.natural_gradient import conjugate_gradient


class TRPOLearner(OnPolicyLearner):
    cuda_graphs = False
    config: TRPOConfig

    def optimised(self) -> list[Tensor]:
        # A shared encoder learns with the critic, and any encoder by a representation loss.
        return [*self.critic.parameters(), *self.actor.inputs.parameters()]

    def update(self, batch: Batch, clock: Clock) -> Update:
        rollout = self.estimate_advantages(batch, clock)
        metrics = self._step_policy(self.whole(rollout))

        def step_critic(minibatch: Batch, clock: Clock) -> Update:
            value = self.values(
                self.critic_inputs.encode(minibatch.get("critic_x", minibatch["x"]))
            )
            loss = 0.5 * (value - minibatch["target"]).square().mean()
            norm = self.optimiser.minimise(loss, clock.progress)
            return Update({"critic_loss": loss, "grad_norm": norm})

        for minibatch in self.minibatches(rollout, self.config.epochs):
            metrics |= self.accelerated(step_critic, minibatch, clock).metrics
        return self.finish(batch, rollout, metrics)

    def _step_policy(self, batch: Batch) -> Metrics:
        c, named = self.config, self.actor.named_parameters()
        parameters = [
            parameter
            for name, parameter in named
            if parameter.requires_grad and not (self.shares_inputs and name.startswith("inputs."))
        ]
        allowed = batch.get("allowed")
        with torch.set_grad_enabled(not self.shares_inputs):
            x = self.actor.inputs.encode(batch["x"])
        params = self.actor.params(x, twice_differentiable=True, allowed=allowed)
        old_params = params.detach()
        surrogate, kl = self._surrogate_and_kl(params, old_params, batch)
        gradient = _flat(torch.autograd.grad(surrogate, parameters, retain_graph=True))
        kl_gradient = _flat(torch.autograd.grad(kl, parameters, create_graph=True))

        def fisher_times(vector: Tensor) -> Tensor:
            product = torch.autograd.grad(kl_gradient @ vector, parameters, retain_graph=True)
            return _flat(product) + c.damping * vector

        direction = conjugate_gradient(fisher_times, gradient, c.cg_steps)
        curvature = (direction @ fisher_times(direction)).clamp(min=1e-12)
        step = direction * (2 * c.max_kl / curvature).sqrt()

        with torch.no_grad():
            origin = _flat(parameters)
            for fraction in [*(c.backtrack_ratio**tries for tries in range(c.backtracks)), 0.0]:
                _assign(parameters, origin + fraction * step if fraction else origin)
                x = x if self.shares_inputs else self.actor.inputs.encode(batch["x"])
                moved = self.actor.params(x, twice_differentiable=True, allowed=allowed)
                new_surrogate, new_kl = self._surrogate_and_kl(moved, old_params, batch)
                if new_kl < c.max_kl and new_surrogate > surrogate:
                    break
        return {"actor_loss": -new_surrogate, "step_fraction": fraction}

    def _surrogate_and_kl(self, params: Tensor, old: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        log_ratio = self.distribution.log_prob(params, batch["action"]) - batch["old_log_prob"]
        surrogate = (log_ratio.exp() * batch["advantage"][:, 0]).mean()
        entropy = self.config.entropy_weight * self.distribution.entropy(params).mean()
        return surrogate + entropy, self.distribution.kl(old, params).mean()


def _flat(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.reshape(-1) for tensor in tensors])


def _assign(parameters: Sequence[Tensor], flat: Tensor) -> None:
    pieces = flat.split([parameter.numel() for parameter in parameters])
    for parameter, piece in zip(parameters, pieces, strict=True):
        parameter.copy_(piece.view_as(parameter))
