"""SAC (Haarnoja et al. 2018), with or without a value network, and REDQ (Chen et al. 2021)."""

import math

import torch
from torch import Tensor, nn

from rl_train.algos.continuous_settings import SAC
from rl_train.algos.q_actor_critic import QActorCritic
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.actors import Draw, SquashedGaussianActor
from rl_train.nets.device import Device
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser, follow, target_of
from rl_train.ops.losses import critic_loss, standard_normal_log_prob


class StateValue(Stateful):
    saved = ("network", "target", "optimiser")

    def __init__(self, settings: SAC, inputs: int, device: Device) -> None:
        self.network = device.place(Mlp([inputs, *settings.hidden, 1], **settings.mlp_options()))
        self.target = target_of(self.network)
        self.optimiser = settings.optimise(self.network.parameters(), settings.critic_lr)


class SACLearner(QActorCritic):
    saved = ("log_alpha", "alpha_optimiser", "v")
    settings: SAC
    actor: SquashedGaussianActor

    def __init__(
        self,
        settings: SAC,
        actor: SquashedGaussianActor,
        device: Device,
        target_range: tuple[float, float],
    ) -> None:
        super().__init__(settings, actor, device, target_range)
        self.log_alpha = nn.Parameter(torch.tensor(math.log(settings.alpha), device=device.where))
        self.alpha_optimiser = Optimiser([self.log_alpha], settings.alpha_lr or settings.lr)
        self.target_entropy = settings.entropy_per_dimension * actor.spec.action.size
        self.v = StateValue(settings, actor.inputs.size, device) if settings.value_network else None

    def update(self, batch: Batch, clock: Clock) -> Update:
        x, next_x = self.begin(batch)
        alpha = self.log_alpha.detach().exp()

        with torch.no_grad():
            if self.v is None:
                draw = self.actor.draw(next_x)
                next_value = self._target_q(next_x, draw.action) - alpha * self._surprise(draw)
            else:
                next_value = self.v.target.forward(next_x).squeeze(-1)
        update = self.fit_critics(x, batch, next_value, clock)
        x = x.detach()

        if self.actor_is_due:
            update.metrics.update(self._improve_actor(x, alpha, clock))
        elif self.v is not None:
            with torch.no_grad():
                soft_value = self._soft_value(x, self.actor.draw(x), alpha)
            update.metrics.update(value_loss=self._fit_value(self.v, x, soft_value, clock)[0])

        if self.targets_are_due and self.v is None:
            follow(self.target_critics, self.critics, self.settings.tau)
        elif self.targets_are_due and self.v is not None:
            follow(self.v.target, self.v.network, self.settings.tau)
        return update

    def _improve_actor(self, x: Tensor, alpha: Tensor, clock: Clock) -> dict[str, Tensor | None]:
        s = self.settings
        metrics: dict[str, Tensor | None] = {"alpha": alpha}
        draw = self.actor.draw(x, s.reparameterise)
        soft_value = self._soft_value(x, draw, alpha)
        baseline = None
        if self.v is not None:
            metrics["value_loss"], baseline = self._fit_value(self.v, x, soft_value.detach(), clock)

        if s.reparameterise:
            loss = -soft_value.mean()
        else:
            advantage = soft_value - (soft_value.mean() if baseline is None else baseline)
            loss = -(draw.log_prob * advantage.detach()).mean()
        if s.action_penalty:
            loss = loss + s.action_penalty * draw.action.square().mean()
        if s.output_penalty:
            loss = (
                loss + 0.5 * s.output_penalty * (draw.mean.square() + draw.log_std.square()).mean()
            )
        metrics.update(self.step_actor(x, loss, clock))

        entropy = -draw.log_prob.detach().mean()
        if s.learn_alpha:
            # The gradient of log(alpha) * (entropy - target), written out.
            self.alpha_optimiser.step([entropy - self.target_entropy])
        return {**metrics, "entropy": entropy}

    def _soft_value(self, x: Tensor, draw: Draw, alpha: Tensor) -> Tensor:
        q = self.critics.q(x, draw.action, frozen=True)
        pooled = q.min(0).values if self.settings.actor_critics == "min" else q.mean(0)
        return pooled - alpha * self._surprise(draw)

    def _surprise(self, draw: Draw) -> Tensor:
        """log pi - log prior. The uniform prior's constant is left out."""
        if self.settings.prior == "normal":
            return draw.log_prob - standard_normal_log_prob(draw.action)
        return draw.log_prob

    def _target_q(self, x: Tensor, action: Tensor) -> Tensor:
        s = self.settings
        if s.target_critics is None:
            return self.target_critics.q(x, action).amin(0)
        if x.is_cuda:  # all members cost no more than two, and the choice stays on the device
            chosen = torch.rand(s.critics, device=x.device).argsort()[: s.target_critics]
            return self.target_critics.q(x, action).index_select(0, chosen).amin(0)
        subset = torch.randperm(s.critics)[: s.target_critics].tolist()
        return torch.stack([self.target_critics.q(x, action, member) for member in subset]).amin(0)

    @staticmethod
    def _fit_value(v: StateValue, x: Tensor, target: Tensor, clock: Clock) -> tuple[Tensor, Tensor]:
        value = v.network.forward(x).squeeze(-1)
        loss = critic_loss(value - target)
        v.optimiser.minimise(loss, clock.progress)
        return loss, value.detach()
