"""What TD3 and SAC share: an actor, an ensemble of critics, their targets and their optimisers."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import torch
from torch import Tensor

from rl_train.algos.common.actor_options import add_actor_options
from rl_train.algos.common.networks import (
    hidden_widths,
    make_critic_inputs,
    make_optimiser,
    make_policy,
    network_options,
    with_inputs,
)
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.algos.common.task_scales import TargetClip, clip_to_task, in_task_units
from rl_train.core.protocols import Array, Batch, Learner
from rl_train.core.schedule import Clock, fading
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.control import Control
from rl_train.nets.critics import QNetwork, make_critics
from rl_train.nets.factory import make_network
from rl_train.nets.inputs import EncoderOwner, inputs_of, suits_variants
from rl_train.nets.network import Network
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.protocols import Actor, Critic
from rl_train.nets.targets import make_target, polyak_update
from rl_train.ops.losses import squared_td_loss
from rl_train.wiring.interfaces import CriticValue, TrainedNetworks
from rl_train.wiring.wiring import Wiring

# Keeps the activations of a large query in the cache.
VALUE_CHUNK = 2048


class QActorCritic(Learner):
    """Throughout, `x` is the critics' features, and `actor_x` the actor's."""

    saved: ClassVar[Sequence[str]] = (
        "actor",
        "critics",
        "target_critics",
        "target_encoder",
        "actor_optimiser",
        "critic_optimiser",
        "updates",
    )
    actor_class: ClassVar[type[DeterministicActor]] = DeterministicActor

    def __init__(self, config: QActorCriticConfig, actor: Actor, critics: Critic) -> None:
        self.config, self.actor, self.critics = config, actor, critics
        self.inputs, self.target_critics = inputs_of(critics, actor), make_target(critics)
        encoder = self.inputs.encoder
        self.target_encoder = None if encoder is None else make_target(encoder)
        # The critics alone train a shared encoder. The actor takes its features as given.
        self.shares_inputs = self.inputs is actor.inputs
        of_actor, of_critics = [*actor.network.parameters()], [*critics.parameters()]
        (of_critics if self.shares_inputs else of_actor).extend(actor.inputs.parameters())
        self.actor_optimiser = make_optimiser(config, of_actor)
        self.critic_optimiser = make_optimiser(config, of_critics, config.critic_lr)
        self.clipped = TargetClip(of_critics[0].device, config.target_limit)
        # A tensor, since it changes and a graph would freeze a number.
        self.penalty_scale = of_critics[0].new_ones(())
        # Each of `(x, action, batch)`, and added to the actor's loss.
        self.actor_losses: list[Callable[[Tensor, Tensor, Batch], Tensor]] = []
        # Of `actor_x`. It may correct the actor's step, and yields metrics.
        self.around_actor_step: Callable[[Tensor], AbstractContextManager[Any]] | None = None
        self.clock, self.updates = Clock(1), 0

    @classmethod
    def build(cls, config: QActorCriticConfig, run: Wiring) -> None:
        config = in_task_units(config, run)
        actor, critics = cls.make_networks(config, run)
        learner = cls.from_networks(config, run, actor, critics)
        learner.clock = run.clock
        clip_to_task(learner.clipped, config, run)
        add_actor_options(learner, config, run)
        learner.join(run)

        run.provide(CriticValue, learner.value)
        trained = [
            (actor.network, actor.inputs.size, learner.actor_optimiser),
            (critics, learner.inputs.size, learner.critic_optimiser),
        ]
        run.provide(TrainedNetworks, TrainedNetworks(trained))
        optimiser = learner.critic_optimiser if learner.shares_inputs else learner.actor_optimiser
        run.provide(EncoderOwner, EncoderOwner(actor.inputs, optimiser, learner.policy_and_value))
        noise = config.explore.noise(config.learning_starts, run.clock.budget)
        run.provide(Control, Control(config.gamma, noise, config.reward_scale, actor, critics))

    @classmethod
    def make_networks(cls, config: Any, run: Wiring) -> tuple[DeterministicActor, QNetwork]:
        actor = make_policy(cls.actor_class, config, config.actor, run)
        return actor, make_q_critics(config, run, actor)

    @classmethod
    def from_networks(cls, config: Any, run: Wiring, actor: Any, critics: Critic) -> "QActorCritic":
        """Override this to hand the learner further networks."""
        return cls(config, actor, critics)

    def join(self, run: Wiring) -> None:
        """Gives the run its policy, and the learner its data."""
        assert isinstance(self.actor, SavedPolicy)
        train_from_replay(self.config, run, self.actor, self)

    @property
    def names_variants(self) -> bool:
        return (
            self.around_actor_step is None
            and suits_variants(self.inputs, self.critic_optimiser)
            and suits_variants(self.actor.inputs, self.actor_optimiser)
        )

    @property
    def cuda_graphs(self) -> bool:
        return self.target_encoder is None and self.actor.inputs.encoder is None

    def prepare(self) -> Hashable:
        self.updates += 1
        if (end := self.config.penalties_end) is not None:
            self.penalty_scale.fill_(fading(self.clock.progress, end))
        return (self.actor_is_due, self.targets_are_due) if self.names_variants else None

    def observe_batch(self, batch: Batch) -> None:
        for inputs in dict.fromkeys([self.inputs, self.actor.inputs]):
            inputs.observe_transitions(batch, self.updates)

    @property
    def actor_is_due(self) -> bool:
        c = self.config
        return self.updates > c.critic_warmup and self.updates % c.policy_delay == 0

    @property
    def targets_are_due(self) -> bool:
        return self.updates % self.config.target_every == 0

    def reset_targets(self) -> None:
        polyak_update(self.target_critics, self.critics, 1.0)
        if self.target_encoder is not None:
            polyak_update(self.target_encoder, self.inputs.encoder, 1.0)

    def features(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The critics' inputs before and after the transition."""
        if self.target_encoder is not None:
            polyak_update(self.target_encoder, self.inputs.encoder, self.config.encoder.tau)
        return self.inputs.of_transitions(batch, self.target_encoder)

    def actor_features(self, batch: Batch, x: Tensor, next_x: Tensor) -> tuple[Tensor, Tensor]:
        if self.shares_inputs:
            return x.detach(), next_x
        with torch.set_grad_enabled(self.actor_is_due):
            return self.actor.inputs.of_transitions(batch)

    def td_target(self, batch: Batch, next_value: Tensor) -> Tensor:
        """y = r + gamma^n V(s'), where the batch's discount is 0 after a termination."""
        return torch.addcmul(batch["reward"], batch["discount"], next_value)

    def critic_loss(self, td_error: Tensor, weight: Tensor | None) -> Tensor:
        """Of errors `[critics, batch]`. Prioritised replay gives importance weights `[batch]`."""
        return squared_td_loss(td_error, weight)

    def regularised(self, loss: Tensor, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
        """A deterministic actor's `loss`, plus any action penalty and other losses."""
        if weight := self.config.action_penalty:
            loss = loss + self.penalty_scale * weight * action.square().mean()
        return self.with_other_losses(loss, x, action, batch)

    def with_other_losses(self, loss: Tensor, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
        return sum((other(x, action, batch) for other in self.actor_losses), loss)

    def step_actor(self, actor_x: Tensor, loss: Tensor, clock: Clock) -> dict[str, Any]:
        """One optimiser step. Returns metrics."""
        around = self.around_actor_step
        with nullcontext({}) if around is None else around(actor_x) as metrics:
            norm = self.actor_optimiser.minimise(loss, clock.progress)
        return {**metrics, "actor_loss": loss, "actor_grad_norm": norm}

    @torch.no_grad()
    def value(self, obs: Array) -> Array:
        """Q(s, pi(s)) by the first online critic."""
        chunks = torch.from_numpy(obs).to(self.penalty_scale.device).split(VALUE_CHUNK)
        values = [self.policy_and_value(self.actor.inputs(o), {"obs": o})[1] for o in chunks]
        return torch.cat(values).cpu().numpy()

    def policy_and_value(self, actor_x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        action = self.actor.best(actor_x)
        x = actor_x if self.shares_inputs else self.inputs(batch["obs"])
        return action, self.critics.q(x, action.detach(), member=0)


def make_q_critics(
    config: QActorCriticConfig, run: Wiring, actor: Any, outputs: int = 1, **head: Any
) -> QNetwork:
    own = make_critic_inputs(config, run, actor)
    features = (own or actor.inputs).size + run.spec.action.size
    sizes = [features, *hidden_widths(config, config.critic), outputs]
    critics = make_critics(sizes, config.critics, **head, **network_options(config, config.critic))
    return with_inputs(run.device.place(critics), own)


def make_state_value(config: QActorCriticConfig, run: Wiring, features: int) -> Network:
    sizes = [features, *hidden_widths(config, config.critic), 1]
    return run.device.place(make_network(sizes, **network_options(config, config.critic)))
