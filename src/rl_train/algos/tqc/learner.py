"""TQC's update (Kuznetsov et al. 2020, algorithm 1): SAC with truncated quantile critics."""

from typing import Any

import torch

from rl_train.algos.common.networks import make_policy
from rl_train.algos.common.q_actor_critic import make_q_critics
from rl_train.algos.sac.learner import SACLearner
from rl_train.algos.tqc.config import TQCConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.critics import QNetwork
from rl_train.nets.targets import polyak_update
from rl_train.ops.losses import quantile_huber_loss
from rl_train.ops.value_losses import weighted_mean
from rl_train.wiring.wiring import Wiring


class TQCLearner(SACLearner):
    config: TQCConfig
    critics: QNetwork
    target_critics: QNetwork

    @classmethod
    def make_networks(cls, config: Any, run: Wiring) -> tuple[DeterministicActor, QNetwork]:
        actor = make_policy(cls.actor_class, config, config.actor, run)
        return actor, make_q_critics(config, run, actor, config.quantiles)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, alpha = self.config, self.log_alpha.detach().exp()
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            draw = self.actor.draw(next_actor_x)
            pooled = self.target_critics.forward(torch.cat([next_x, draw.action], -1))
            pooled = pooled.transpose(0, 1).flatten(1).sort().values
            kept = pooled[:, : c.critics * (c.quantiles - c.dropped)]
            next_values = kept.T - alpha * self.log_prob_ratio(draw)
            targets = self.clipped(self.td_target(batch, next_values)).T

        quantiles = self.critics.forward(torch.cat([x, batch["action"]], -1))
        critic_loss = weighted_mean(quantile_huber_loss(quantiles, targets), batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        q = quantiles.detach().mean(-1)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}

        if self.actor_is_due:
            metrics |= self.update_actor(x.detach(), batch, clock, actor_x)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
        return Update(metrics, write_back={"priority": (q - targets.mean(-1)).abs().mean(0)})
