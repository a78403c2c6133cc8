"""TD7's update (Fujimoto et al. 2023, algorithm 1). Its LAP replay is in the presets."""

import math
from typing import Any

import torch
from torch import Tensor

from rl_train.algos.common.networks import (
    hidden_widths,
    make_critic_inputs,
    make_optimiser,
    make_policy,
    network_options,
    with_inputs,
)
from rl_train.algos.common.output_penalty import action_and_penalty
from rl_train.algos.td3.learner import TD3Learner
from rl_train.algos.td7.checkpoints import use_policy_checkpoints
from rl_train.algos.td7.config import TD7Config
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.embeddings import EmbeddingActor, EmbeddingCritics, Encoders
from rl_train.nets.inputs import inputs_of
from rl_train.nets.targets import make_target, polyak_update
from rl_train.ops.value_losses import huber, weighted_mean
from rl_train.wiring.wiring import Wiring


class TD7Learner(TD3Learner):
    saved = ("encoders", "encoder_optimiser", "seen_range", "value_range")
    config: TD7Config
    actor: EmbeddingActor
    critics: EmbeddingCritics

    def __init__(self, config: TD7Config, actor: EmbeddingActor, critics: EmbeddingCritics) -> None:
        shared = inputs_of(critics, actor) is actor.inputs
        if shared:
            polyak_update(critics.encoders, actor.mlp.encoders, 1.0)
        super().__init__(config, actor, critics)
        self.encoders = self.actor_encoders = make_target(critics.encoders).requires_grad_(True)
        self.encoder_optimiser = make_optimiser(config, self.encoders.parameters())
        if not shared:
            self.actor_encoders = make_target(actor.mlp.encoders).requires_grad_(True)
            self.encoder_optimiser.adopt(self.actor_encoders.parameters())
        # The min and max of all targets: so far, and up to the target networks' last step.
        self.seen_range = actor.anchor.new_tensor([math.inf, -math.inf])
        self.value_range = actor.anchor.new_zeros(2)
        self.saved_policy = actor

    @classmethod
    def make_networks(cls, config: Any, run: Wiring) -> tuple[EmbeddingActor, EmbeddingCritics]:
        embedding = {"size": config.embedding, "activation": config.critic_activation}
        actor = make_policy(EmbeddingActor, config, config.actor, run, embedding=embedding)
        own = make_critic_inputs(config, run, actor)
        sizes = (
            (own or actor.inputs).size,
            run.spec.action.size,
            hidden_widths(config, config.critic),
        )
        options = network_options(config, config.critic, activation=config.critic_activation)
        critics = EmbeddingCritics(*sizes, config.critics, embedding, **options)
        return actor, with_inputs(run.device.place(critics), own)

    def join(self, run: Wiring) -> None:
        super().join(run)
        if not self.shares_inputs:
            run.keep("actor_encoders", self.actor_encoders)
        if self.config.checkpoints:
            self.saved_policy = use_policy_checkpoints(run, self.actor)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)

        encoder_loss = _prediction_loss(self.encoders, x, batch["action"], next_x)
        if not self.shares_inputs:
            encoder_loss += _prediction_loss(
                self.actor_encoders, actor_x, batch["action"], next_actor_x
            )
        self.encoder_optimiser.minimise(encoder_loss, clock.progress)

        with torch.no_grad():
            next_action = self.actor.to_action(self.target_actor.forward(next_actor_x))
            noise = c.target_noise * torch.randn_like(next_action)
            noise = noise.clamp(-c.target_noise_clip, c.target_noise_clip)
            next_q = self.target_critics.q(next_x, (next_action + noise).clamp(-1, 1)).amin(0)
            # Wide inputs invite extrapolation, so values stay within those seen.
            next_q = next_q.clamp(self.value_range[0], self.value_range[1])
            target = self.clipped(self.td_target(batch, next_q))
            self.seen_range.copy_(_widened(self.seen_range, target))

        q = self.critics.q(x, batch["action"])
        td_error = q - target
        critic_loss = weighted_mean(huber(td_error, 1.0).sum(0), batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}
        metrics["encoder_loss"] = encoder_loss

        if self.actor_is_due:
            x = x.detach()
            action, penalty = action_and_penalty(self.actor, actor_x, c.output_penalty)
            actor_loss = -self.critics.q(x, action, frozen=True).mean()
            actor_loss = self.regularised(actor_loss, x, action, batch)
            actor_loss = actor_loss + self.penalty_scale * penalty
            metrics |= self.step_actor(actor_x, actor_loss, clock)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
            polyak_update(self.target_actor, self.actor.network, c.tau)
            polyak_update(self.critics.encoders, self.encoders, c.tau)
            polyak_update(self.actor.mlp.encoders, self.actor_encoders, c.tau)
            self.value_range.copy_(self.seen_range)
        return Update(metrics, write_back={"priority": td_error.detach().abs().amax(0)})

    def reset_targets(self) -> None:
        self.actor.load_state_dict(self.saved_policy.state_dict())
        if self.shares_inputs:
            polyak_update(self.critics.encoders, self.actor.mlp.encoders, 1.0)
        polyak_update(self.encoders, self.critics.encoders, 1.0)
        polyak_update(self.actor_encoders, self.actor.mlp.encoders, 1.0)
        # Critics that are taken over have values that no target of this run has shown yet.
        self.value_range.copy_(self.value_range.new_tensor([-math.inf, math.inf]))
        super().reset_targets()


def _prediction_loss(encoders: Encoders, x: Tensor, action: Tensor, next_x: Tensor) -> Tensor:
    """|g(f(s), a) - f(s')|^2, with no gradient through the target."""
    with torch.no_grad():
        next_z = encoders.of_state(next_x)
    return (encoders.of_action(encoders.of_state(x.detach()), action) - next_z).square().mean()


def _widened(bounds: Tensor, values: Tensor) -> Tensor:
    return torch.stack([bounds[0].minimum(values.amin()), bounds[1].maximum(values.amax())])
