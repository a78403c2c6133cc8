"""SAC's update (Haarnoja et al. 2018, "Algorithms and Applications", algorithm 1).

With a large ensemble and a random subset of it in the target, it is REDQ (Chen et al. 2021).
"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from rl_train.algos.common.q_actor_critic import QActorCritic
from rl_train.algos.sac.config import SACConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import SquashedGaussianActor
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.protocols import Critic, Draw, GaussianActor
from rl_train.nets.targets import polyak_update
from rl_train.ops.losses import standard_normal_log_prob


class SACLearner(QActorCritic):
    saved: ClassVar[Sequence[str]] = ("log_alpha", "alpha_optimiser")
    actor_class = SquashedGaussianActor
    config: SACConfig
    actor: GaussianActor

    def __init__(self, config: SACConfig, actor: GaussianActor, critics: Critic) -> None:
        super().__init__(config, actor, critics)
        device = next(critics.parameters()).device
        self.log_alpha = nn.Parameter(torch.tensor(math.log(config.alpha), device=device))
        self.alpha_optimiser = Optimiser([self.log_alpha], config.alpha_lr or config.lr)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, alpha = self.config, self.log_alpha.detach().exp()
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            draw = self.actor.draw(next_actor_x)
            next_value = self.min_target_q(next_x, draw.action) - alpha * self.log_prob_ratio(draw)
            target = self.clipped(self.td_target(batch, next_value))

        q = self.critics.q(x, batch["action"])
        td_error = q - target
        critic_loss = self.critic_loss(td_error, batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}

        if self.actor_is_due:
            metrics |= self.update_actor(x.detach(), batch, clock, actor_x)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
        return Update(metrics, write_back={"priority": td_error.detach().abs().mean(0)})

    def update_actor(
        self, x: Tensor, batch: Batch, clock: Clock, actor_x: Tensor
    ) -> dict[str, Any]:
        """And then the temperature. Returns metrics."""
        c, alpha = self.config, self.log_alpha.detach().exp()
        draw = self.actor.draw(actor_x, c.reparameterise)
        soft_value = self.online_q(x, draw.action) - alpha * self.log_prob_ratio(draw)
        loss = self.actor_loss(draw, soft_value)
        loss = self.with_other_losses(loss, x, draw.mean.tanh(), batch)
        metrics = self.step_actor(actor_x, loss, clock)
        return {**metrics, "alpha": alpha, "entropy": self.step_alpha(draw)}

    def actor_loss(self, draw: Draw, soft_value: Tensor, baseline: Tensor | None = None) -> Tensor:
        """E[alpha log pi - Q], or a score-function surrogate with the same gradient."""
        c = self.config
        if c.reparameterise:
            loss = -soft_value.mean()
        else:
            advantage = soft_value - (soft_value.mean() if baseline is None else baseline)
            loss = -(draw.log_prob * advantage.detach()).mean()
        if c.action_penalty:
            loss = loss + self.penalty_scale * c.action_penalty * draw.action.square().mean()
        if c.output_penalty:
            outputs = draw.mean.square() + draw.log_std.square()
            loss = loss + self.penalty_scale * 0.5 * c.output_penalty * outputs.mean()
        return loss

    def step_alpha(self, draw: Draw) -> Tensor:
        """One step down log(alpha) (entropy - target entropy). Returns the entropy.

        The paper's equation 18 has alpha for log(alpha), which only rescales the gradient.
        """
        entropy = -draw.log_prob.detach().mean()
        if self.config.learn_alpha:
            target_entropy = self.config.entropy_per_dimension * draw.action.shape[-1]
            self.alpha_optimiser.step([entropy - target_entropy])
        return entropy

    def log_prob_ratio(self, draw: Draw) -> Tensor:
        """log pi - log prior. The uniform prior's constant is left out."""
        if self.config.prior == "normal":
            return draw.log_prob - standard_normal_log_prob(draw.action)
        return draw.log_prob

    def online_q(self, x: Tensor, action: Tensor) -> Tensor:
        q = self.critics.q(x, action, frozen=True)
        return q.min(0).values if self.config.actor_critics == "min" else q.mean(0)

    def min_target_q(self, x: Tensor, action: Tensor) -> Tensor:
        c = self.config
        if c.target_critics is None:
            return self.target_critics.q(x, action).amin(0)
        if x.is_cuda:  # all members cost no more than two, and the choice stays on the device
            chosen = torch.rand(c.critics, device=x.device).argsort()[: c.target_critics]
            return self.target_critics.q(x, action).index_select(0, chosen).amin(0)
        subset = torch.randperm(c.critics)[: c.target_critics].tolist()
        return torch.stack([self.target_critics.q(x, action, member) for member in subset]).amin(0)
