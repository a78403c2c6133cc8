"""SAC with a state-value network, as first published (Haarnoja et al. 2018, algorithm 1)."""

from typing import Any

import torch

from rl_train.algos.common.networks import make_optimiser
from rl_train.algos.common.q_actor_critic import make_state_value
from rl_train.algos.sac.config import SACConfig
from rl_train.algos.sac.learner import SACLearner
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.inputs import inputs_of
from rl_train.nets.network import Network
from rl_train.nets.protocols import Critic, GaussianActor
from rl_train.nets.targets import make_target, polyak_update
from rl_train.ops.losses import squared_td_loss
from rl_train.wiring.wiring import Wiring


class StateValue(Stateful):
    saved = ("network", "target", "optimiser")

    def __init__(self, config: SACConfig, network: Network) -> None:
        self.network, self.target = network, make_target(network)
        self.optimiser = make_optimiser(config, network.parameters(), config.critic_lr)


class SACVLearner(SACLearner):
    saved = ("v",)

    def __init__(
        self, config: SACConfig, actor: GaussianActor, critics: Critic, value: Network
    ) -> None:
        super().__init__(config, actor, critics)
        self.v = StateValue(config, value)

    @classmethod
    def from_networks(cls, config: Any, run: Wiring, actor: Any, critics: Critic) -> "SACVLearner":
        value = make_state_value(config, run, inputs_of(critics, actor).size)
        return cls(config, actor, critics, value)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, alpha = self.config, self.log_alpha.detach().exp()
        x, next_x = self.features(batch)
        actor_x, _ = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            target = self.clipped(self.td_target(batch, self.v.target.forward(next_x).squeeze(-1)))
        q = self.critics.q(x, batch["action"])
        critic_loss = self.critic_loss(td_error := q - target, batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)

        x = x.detach()
        with torch.set_grad_enabled(self.actor_is_due):
            draw = self.actor.draw(actor_x, c.reparameterise)
            soft_value = self.online_q(x, draw.action) - alpha * self.log_prob_ratio(draw)
        value = self.v.network.forward(x).squeeze(-1)
        value_loss = squared_td_loss(value - soft_value.detach())
        self.v.optimiser.minimise(value_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}
        metrics["value_loss"] = value_loss

        if self.actor_is_due:
            loss = self.actor_loss(draw, soft_value, value.detach())
            loss = self.with_other_losses(loss, x, draw.mean.tanh(), batch)
            metrics |= self.step_actor(actor_x, loss, clock)
            metrics |= {"alpha": alpha, "entropy": self.step_alpha(draw)}

        if self.targets_are_due:
            polyak_update(self.v.target, self.v.network, c.tau)
        return Update(metrics, write_back={"priority": td_error.detach().abs().mean(0)})
