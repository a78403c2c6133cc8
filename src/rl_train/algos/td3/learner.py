"""TD3's update (Fujimoto et al. 2018, algorithm 1).

With one critic, no policy delay and no target noise, it is DDPG (Lillicrap et al. 2016).
"""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor

from rl_train.algos.common.output_penalty import action_and_penalty
from rl_train.algos.common.q_actor_critic import QActorCritic
from rl_train.algos.td3.config import TD3Config
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.protocols import Actor, Critic
from rl_train.nets.targets import make_target, polyak_update


class TD3Learner(QActorCritic):
    saved: ClassVar[Sequence[str]] = ("target_actor",)
    config: TD3Config

    def __init__(self, config: TD3Config, actor: Actor, critics: Critic) -> None:
        super().__init__(config, actor, critics)
        self.target_actor = make_target(actor.network)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            next_action = self.actor.to_action(self.target_actor.forward(next_actor_x))
            if c.target_noise:  # target policy smoothing
                noise = c.target_noise * torch.randn_like(next_action)
                noise = noise.clamp(-c.target_noise_clip, c.target_noise_clip)
                next_action = (next_action + noise).clamp(-1, 1)
            next_q = self.target_critics.q(next_x, next_action).amin(0)  # clipped double Q
            target = self.clipped(self.td_target(batch, next_q))

        q = self.critics.q(x, batch["action"])
        td_error = q - target
        critic_loss = self.critic_loss(td_error, batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}

        if self.actor_is_due:
            x = x.detach()
            action, penalty = action_and_penalty(self.actor, actor_x, c.output_penalty)
            value = self.critics.q(x, action, member=0, frozen=True)
            actor_loss = self.actor_loss(value, action, batch)
            actor_loss = self.regularised(actor_loss, x, action, batch)
            actor_loss = actor_loss + self.penalty_scale * penalty
            metrics |= self.step_actor(actor_x, actor_loss, clock)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
            polyak_update(self.target_actor, self.actor.network, c.tau)
        return Update(metrics, write_back={"priority": td_error.detach().abs().mean(0)})

    def actor_loss(self, value: Tensor, action: Tensor, batch: Batch) -> Tensor:
        """From the first critic's `value` of the actor's `action`."""
        return -value.mean()

    def reset_targets(self) -> None:
        super().reset_targets()
        polyak_update(self.target_actor, self.actor.network, 1.0)
