"""What TD3 and SAC share: an actor, an ensemble of critics, and the critics' regression."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from rl_train.algos.continuous_settings import QActorCriticSettings
from rl_train.core.protocols import Array, Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import Critics, DeterministicActor
from rl_train.nets.device import Device
from rl_train.nets.optimiser import follow, target_of
from rl_train.nets.trust_region import TrustRegion
from rl_train.ops.losses import critic_loss

# Keeps the activations of a large query in the cache.
VALUE_CHUNK = 2048


class QActorCritic(Learner):
    saved: ClassVar[Sequence[str]] = (
        "actor",
        "critics",
        "target_critics",
        "target_encoder",
        "actor_optimiser",
        "critic_optimiser",
        "updates",
    )

    def __init__(
        self,
        settings: QActorCriticSettings,
        actor: DeterministicActor,
        device: Device,
        target_range: tuple[float, float],
    ) -> None:
        self.settings = settings
        self.actor = actor
        sizes = [actor.inputs.size + actor.spec.action.size, *settings.hidden, 1]
        self.critics = device.place(Critics(sizes, settings.critics, **settings.mlp_options()))
        self.target_critics = target_of(self.critics)
        # The critics alone train an encoder. The actor takes its latent as given.
        encoder = actor.inputs.encoder
        self.target_encoder = None if encoder is None else target_of(encoder)
        self.actor_optimiser = settings.optimise(actor.mlp.parameters())
        judging = [*self.critics.parameters(), *actor.inputs.parameters()]
        self.critic_optimiser = settings.optimise(judging, settings.critic_lr)
        self.target_range = target_range if target_range != (-math.inf, math.inf) else None
        self.trust_region = TrustRegion(actor.mlp, actor.step_size, settings.trust_region)
        self.updates = 0

    @torch.no_grad()
    def value(self, obs: Array) -> Array:
        """Q(s, pi(s)) by the first online critic."""
        values = []
        for chunk in self.actor.tensor(obs).split(VALUE_CHUNK):
            x = self.actor.inputs(chunk)
            values.append(self.critics.q(x, self.actor.best(x), member=0))
        return torch.cat(values).cpu().numpy()

    def prepare(self) -> Hashable:
        self.updates += 1
        if self.settings.trust_region or self.target_encoder:  # both have work on the host
            return None
        return self.actor_is_due, self.targets_are_due, self.actor.inputs.observes_at(self.updates)

    def begin(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The networks' inputs now and after the transition."""
        inputs = self.actor.inputs
        if inputs.encoder is not None and self.target_encoder is not None:
            follow(self.target_encoder, inputs.encoder, self.settings.encoder.tau)
        return inputs.of_transitions(batch, self.updates, self.target_encoder)

    def judge(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        action = self.actor.best(x)
        return action, self.critics.q(x, action.detach(), member=0)

    def target(self, batch: Batch, next_value: Tensor) -> Tensor:
        return torch.addcmul(batch["reward"], batch["discount"], next_value)

    def fit_critics(self, x: Tensor, batch: Batch, next_value: Tensor, clock: Clock) -> Update:
        target = self.target(batch, next_value)
        if self.target_range is not None:
            target = target.clamp_(*self.target_range)
        q = self.critics.q(x, batch["action"])
        error = q - target
        loss = critic_loss(error, batch.get("weight"))
        norm = self.critic_optimiser.minimise(loss, clock.progress)
        metrics = {"critic_loss": loss, "q": q, "critic_grad_norm": norm}
        return Update(metrics, write_back={"priority": error.detach().abs().mean(0)})

    def step_actor(self, x: Tensor, loss: Tensor, clock: Clock) -> dict[str, Any]:
        with self.trust_region.around(lambda: self.actor.mlp.plain(x)) as metrics:
            norm = self.actor_optimiser.minimise(loss, clock.progress)
        return {**metrics, "actor_loss": loss, "actor_grad_norm": norm}

    @property
    def actor_is_due(self) -> bool:
        settings = self.settings
        return self.updates > settings.burn_in and self.updates % settings.actor_every == 0

    @property
    def targets_are_due(self) -> bool:
        return self.updates % self.settings.target_every == 0
