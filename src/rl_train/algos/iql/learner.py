"""IQL's update (Kostrikov et al. 2022, algorithm 1). It never values an action outside the data."""

from typing import Any

import torch
from torch import nn

from rl_train.algos.common.networks import make_optimiser
from rl_train.algos.common.offline import train_from_dataset
from rl_train.algos.common.q_actor_critic import QActorCritic, make_state_value
from rl_train.algos.iql.config import IQLConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.inputs import inputs_of
from rl_train.nets.network import Network
from rl_train.nets.protocols import Actor, Critic
from rl_train.nets.targets import polyak_update
from rl_train.ops.losses import expectile_loss, standard_normal_log_prob
from rl_train.wiring.wiring import Wiring

LOG_STD_RANGE = (-5.0, 2.0)


class IQLLearner(QActorCritic):
    """The saved policy is the Gaussian's mean. Its standard deviation only weighs the errors."""

    saved = ("state_value", "value_optimiser", "log_std")
    config: IQLConfig

    def __init__(
        self, config: IQLConfig, actor: Actor, critics: Critic, value: Network, actions: int
    ) -> None:
        super().__init__(config, actor, critics)
        self.state_value = value
        self.value_optimiser = make_optimiser(config, value.parameters(), config.critic_lr)
        self.log_std = nn.Parameter(next(critics.parameters()).new_zeros(actions))
        self.actor_optimiser.adopt([self.log_std])

    @classmethod
    def from_networks(cls, config: Any, run: Wiring, actor: Any, critics: Critic) -> "IQLLearner":
        value = make_state_value(config, run, inputs_of(critics, actor).size)
        return cls(config, actor, critics, value, run.spec.action.size)

    def join(self, run: Wiring) -> None:
        train_from_dataset(self.config, run, self)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        x, next_x = self.features(batch)
        actor_x, _ = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            data_q = self.target_critics.q(x, batch["action"]).amin(0)
        advantage = data_q - self.state_value.forward(x.detach()).squeeze(-1)
        value_loss = expectile_loss(advantage, c.expectile)
        self.value_optimiser.minimise(value_loss, clock.progress)

        with torch.no_grad():
            next_value = self.state_value.forward(next_x).squeeze(-1)
            target = self.clipped(self.td_target(batch, next_value))
        q = self.critics.q(x, batch["action"])
        td_error = q - target
        critic_loss = self.critic_loss(td_error, batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}
        metrics["value_loss"] = value_loss

        if self.actor_is_due:  # advantage-weighted regression
            x, advantage = x.detach(), advantage.detach()
            if c.normalise_advantage:
                advantage = advantage / (advantage.std(correction=0) + 1e-8)
            weight = (c.inverse_temperature * advantage).exp().clamp(max=c.max_weight)
            mean, log_std = self.actor.best(actor_x), self.log_std.clamp(*LOG_STD_RANGE)
            noise = (batch["action"] - mean) / log_std.exp()
            actor_loss = -(weight * (standard_normal_log_prob(noise) - log_std.sum())).mean()
            actor_loss = self.regularised(actor_loss, x, mean, batch)
            metrics |= self.step_actor(actor_x, actor_loss, clock)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
        return Update(metrics, write_back={"priority": td_error.detach().abs().mean(0)})
