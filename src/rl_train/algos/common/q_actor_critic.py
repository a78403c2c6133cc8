"""What TD3 and SAC share: an actor, an ensemble of critics, their targets and their optimisers."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from rl_train.algos.common.lasso_schedule import schedule_lassos
from rl_train.algos.common.networks import (
    hidden_widths,
    make_optimiser,
    make_policy,
    network_options,
)
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Batch, Learner
from rl_train.core.schedule import Clock, fading
from rl_train.envs.goal_scale import goal_distance, reward_gap
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.control import Control
from rl_train.nets.critics import QNetwork, make_critics
from rl_train.nets.factory import make_network
from rl_train.nets.inputs import EncoderOwner, suits_variants
from rl_train.nets.lasso import InputLasso
from rl_train.nets.mlp import Mlp
from rl_train.nets.network import Network
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.protocols import Actor, Critic
from rl_train.nets.targets import make_target, polyak_update
from rl_train.nets.trust_region import TrustRegion
from rl_train.ops.losses import squared_td_loss
from rl_train.ops.returns import value_bounds
from rl_train.replay.hindsight import mark_hindsight_goals
from rl_train.wiring.interfaces import AllowExtraReturn, CriticValue, ValueBounds
from rl_train.wiring.wiring import Wiring

# Keeps the activations of a large query in the cache.
VALUE_CHUNK = 2048
MIN_STD_SHARE = 0.2  # of the distance to a goal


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
    actor_class: ClassVar[type[DeterministicActor]] = DeterministicActor

    def __init__(self, config: QActorCriticConfig, actor: Actor, critics: Critic) -> None:
        self.config, self.actor, self.critics = config, actor, critics
        self.target_critics = make_target(critics)
        # The critics alone train an encoder. The actor takes its features as given.
        encoder = actor.inputs.encoder
        self.target_encoder = None if encoder is None else make_target(encoder)
        self.actor_optimiser = make_optimiser(config, actor.network.parameters())
        trained = [*critics.parameters(), *actor.inputs.parameters()]
        self.critic_optimiser = make_optimiser(config, trained, config.critic_lr)
        self.trust_region = TrustRegion(actor.network, actor.step_size, config.trust_region)
        self.lassos: list[InputLasso] = []
        for optimiser, mlp in (
            (self.actor_optimiser, actor.network),
            (self.critic_optimiser, critics),
        ):
            if config.input_lasso and isinstance(mlp, Mlp):
                lasso = InputLasso(mlp, actor.inputs.size, config.input_lasso)
                optimiser.proximal_steps.append(lasso)
                self.lassos.append(lasso)
        self.target_range = -math.inf, math.inf
        # A tensor, since it changes and a graph would freeze a number.
        self.extra_return = next(critics.parameters()).new_zeros(())
        self.penalty_scale = self.extra_return.new_ones(())
        self.clock = Clock(1)
        self.updates = 0

    @classmethod
    def build(cls, config: QActorCriticConfig, run: Wiring) -> None:
        if config.cloning_weight and (run.demos is None or "uses_demos" in run.traits):
            raise InputError(
                "algo.cloning_weight clones the demonstrations that are mixed into each batch, and "
                "this run has none. Give an off-policy learner demos=PATH."
            )
        if config.hindsight_cloning:
            run.hooks.on_built.append(lambda: mark_hindsight_goals(run))
        config = _in_task_units(config, run)
        actor, critics = cls.make_networks(config, run)
        learner = cls.from_networks(config, run, actor, critics)
        learner.target_range, learner.clock = _target_range(config, run), run.clock
        learner.join(run)
        if learner.lassos:
            schedule_lassos(learner.lassos, config, run)

        run.provide(AllowExtraReturn, learner.allow_extra_return)
        run.provide(CriticValue, learner.value)
        owner = EncoderOwner(actor.inputs, learner.critic_optimiser, learner.policy_and_value)
        run.provide(EncoderOwner, owner)
        noise = config.explore.noise(config.learning_starts, run.clock.budget)
        run.provide(Control, Control(config.gamma, noise, config.reward_scale, actor, critics))

    @classmethod
    def make_networks(cls, config: Any, run: Wiring) -> tuple[DeterministicActor, QNetwork]:
        actor = make_policy(cls.actor_class, config, config.actor, run)
        return actor, make_q_critics(config, run, actor.inputs.size)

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
        on_host = self.config.trust_region
        return not on_host and suits_variants(self.actor.inputs, self.critic_optimiser)

    @property
    def cuda_graphs(self) -> bool:
        return self.target_encoder is None

    def prepare(self) -> Hashable:
        self.updates += 1
        if (end := self.config.penalties_end) is not None:
            self.penalty_scale.fill_(fading(self.clock.progress, end))
        if not self.names_variants:
            return None
        return self.actor_is_due, self.targets_are_due, self.actor.inputs.observes_at(self.updates)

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
            polyak_update(self.target_encoder, self.actor.inputs.encoder, 1.0)

    def features(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The networks' inputs before and after the transition."""
        inputs = self.actor.inputs
        if self.target_encoder is not None:
            polyak_update(self.target_encoder, inputs.encoder, self.config.encoder.tau)
        return inputs.of_transitions(batch, self.updates, self.target_encoder)

    def td_target(self, batch: Batch, next_value: Tensor) -> Tensor:
        """y = r + gamma^n V(s'), where the batch's discount is 0 after a termination."""
        return torch.addcmul(batch["reward"], batch["discount"], next_value)

    def clipped(self, target: Tensor) -> Tensor:
        if self.target_range == (-math.inf, math.inf):
            return target
        low, high = self.target_range
        return torch.minimum(target.clamp(min=low), high + self.extra_return)

    def allow_extra_return(self, extra: float) -> None:
        limit, (_, high) = self.config.target_limit, self.target_range
        extra *= self.config.reward_scale
        self.extra_return.fill_(extra if limit is None else min(extra, limit - high))

    def critic_loss(self, td_error: Tensor, weight: Tensor | None) -> Tensor:
        """Of errors `[critics, batch]`. Prioritised replay gives importance weights `[batch]`."""
        return squared_td_loss(td_error, weight)

    def regularised(self, loss: Tensor, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
        """A deterministic actor's `loss`, plus any action penalty and cloning loss."""
        c = self.config
        if c.action_penalty:
            loss = loss + self.penalty_scale * c.action_penalty * action.square().mean()
        return self.with_cloning(loss, x, action, batch)

    def with_cloning(self, loss: Tensor, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
        c = self.config
        if c.cloning_weight:
            loss = loss + c.cloning_weight * self.cloning_loss(x, action, batch)
        if c.hindsight_cloning:  # far from a goal, the critic's gradient is mostly its error
            errors = (action - batch["action"]).square().mean(-1)
            loss = loss + c.hindsight_cloning * (errors * batch["leads_to_goal"]).mean()
        return loss

    def cloning_loss(self, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
        """Over the demonstrations in a batch, with the Q-filter of Nair et al. 2018."""
        is_cloned = batch["is_demo"]
        if self.config.q_filter:
            with torch.no_grad():
                theirs, ours = (self.critics.q(x, a, member=0) for a in (batch["action"], action))
            is_cloned = is_cloned & (theirs > ours)
        errors = (action - batch["action"]).square().sum(-1)
        return (errors * is_cloned).sum() / batch["is_demo"].sum().clamp(min=1)

    def step_actor(self, x: Tensor, loss: Tensor, clock: Clock) -> dict[str, Any]:
        """One optimiser step, within TRAC's trust region if there is one. Returns metrics."""
        with self.trust_region.around(lambda: self.actor.network.plain(x)) as metrics:
            norm = self.actor_optimiser.minimise(loss, clock.progress)
        return {**metrics, "actor_loss": loss, "actor_grad_norm": norm}

    @torch.no_grad()
    def value(self, obs: Array) -> Array:
        """Q(s, pi(s)) by the first online critic."""
        values, device = [], next(self.critics.parameters()).device
        for chunk in torch.from_numpy(obs).to(device).split(VALUE_CHUNK):
            x = self.actor.inputs(chunk)
            values.append(self.critics.q(x, self.actor.best(x), member=0))
        return torch.cat(values).cpu().numpy()

    def policy_and_value(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        action = self.actor.best(x)
        return action, self.critics.q(x, action.detach(), member=0)


def make_q_critics(
    config: QActorCriticConfig, run: Wiring, features: int, outputs: int = 1
) -> QNetwork:
    sizes = [features + run.spec.action.size, *hidden_widths(config, config.critic), outputs]
    options = network_options(config, config.critic)
    return run.device.place(make_critics(sizes, config.critics, **options))


def make_state_value(config: QActorCriticConfig, run: Wiring, features: int) -> Network:
    sizes = [features, *hidden_widths(config, config.critic), 1]
    return run.device.place(make_network(sizes, **network_options(config, config.critic)))


def _in_task_units(config: QActorCriticConfig, run: Wiring) -> QActorCriticConfig:
    """So that penalties, the temperature and `min_std` mean the same in any units."""
    rules = run.task.goals
    if not config.task_units or rules is None:
        return config
    gap = 0.0 if "replaced_reward" in run.traits else reward_gap(rules)
    min_std = min(config.inputs.min_std, MIN_STD_SHARE * goal_distance(rules) or math.inf)
    inputs = config.inputs.model_copy(update={"min_std": min_std})
    scale = config.reward_scale / (gap or 1.0)
    return config.model_copy(update={"reward_scale": scale, "inputs": inputs})


def _target_range(config: QActorCriticConfig, run: Wiring) -> tuple[float, float]:
    limit, goals = config.target_limit or math.inf, run.task.goals
    if goals and goals.reward_range and "replaced_reward" not in run.traits:
        low, high = (config.reward_scale * reward for reward in goals.reward_range)
        bounds = run.provide(ValueBounds, ValueBounds(*value_bounds(low, high, config.gamma)))
        if config.clip_to_task:
            return max(bounds.low, -limit), min(bounds.high, limit)
    return -limit, limit
