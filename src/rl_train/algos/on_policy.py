"""What the on-policy learners share: critics, advantages, minibatches and diagnostics."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rl_train.algos import minibatches
from rl_train.algos.on_policy_settings import OnPolicy, PolicyGradient
from rl_train.core.protocols import Array, Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.device import Device
from rl_train.nets.mlp import Mlp
from rl_train.nets.scaling import RewardScaler
from rl_train.nets.stochastic import StochasticActor
from rl_train.nets.trust_region import TrustRegion
from rl_train.ops.cuda_graphs import Captured
from rl_train.ops.policy_losses import explained_variance, standardised
from rl_train.ops.returns import generalised_advantage

Metrics = dict[str, Any]


def make_critic(settings: PolicyGradient, inputs: int, members: int | None = None) -> Mlp:
    options = {**settings.mlp_options(), "output_scale": 1.0}
    return Mlp([inputs, *settings.hidden, 1], members, **options)


class OnPolicyLearner(Learner):
    """Subclasses write `step` or `improve`. Values, returns and advantages are `[..., signals]`."""

    saved: ClassVar[Sequence[str]] = ("actor", "critic", "optimiser", "reward_scaler")
    signal_count = 1  # the reward, and any other sums that need a critic
    steps_alike = True  # `step` reads no Python number that changes, so CUDA may capture it

    def __init__(self, settings: OnPolicy, actor: StochasticActor, device: Device) -> None:
        self.settings, self.actor, self.distribution = settings, actor, actor.distribution
        self.critic = device.place(make_critic(settings, actor.feature_size, self.signal_count))
        self.optimiser = settings.optimise(self.optimised())
        self.reward_scaler = RewardScaler(settings.gamma)
        self.trust_region = TrustRegion(actor, self.distribution.step_size, settings.trust_region)
        self.captured_step = Captured(self.step, device.where)

    def improve(self, data: Batch, clock: Clock) -> Metrics:
        """Learns from the `[time, env]` columns that `estimate` made."""
        return self.take_steps(data, clock)

    def step(self, minibatch: Batch, clock: Clock) -> Update:
        raise NotImplementedError

    def take_steps(self, data: Batch, clock: Clock, epochs: int = 1) -> Metrics:
        s = self.settings
        as_graph = self.steps_alike and not (
            s.recurrent or s.trust_region or self.actor.inputs.encoder
        )
        for minibatch in self.minibatches(data, epochs):
            update = self.captured_step(minibatch, clock, len(minibatch["x"]) if as_graph else None)
        return dict(update.metrics)

    def optimised(self) -> list[Tensor]:
        return [*self.actor.parameters(), *self.critic.parameters()]

    def update(self, batch: Batch, clock: Clock) -> Update:
        data = self.estimate(batch)
        metrics = self.improve(data, clock)
        metrics.update(self._diagnostics(data))
        # Only now, so that learning saw the inputs on which the policy acted.
        self.actor.inputs.observe(batch["obs"])
        return Update(metrics)

    def signals(self, batch: Batch, goes_on: Array) -> list[Array]:
        reward = batch["reward"].cpu().numpy()
        return [self.reward_scaler(reward, goes_on) if self.settings.normalise_reward else reward]

    def values(self, features: Tensor) -> Tensor:
        return self.critic.forward(features).squeeze(-1).movedim(0, -1)

    @torch.no_grad()
    def estimate(self, batch: Batch) -> Batch:
        s, actor = self.settings, self.actor
        data = {"x": actor.inputs.prepare(batch["obs"]), "action": batch["action"]}
        now, following = actor.inputs.encode(data["x"]), actor.inputs(batch["next_obs"])
        if actor.memory is not None:
            data.update({name: batch[name] for name in ("first", "memory", "previous")})
            now, state = actor.features(now, batch["previous"], batch["memory"])
            told = actor.previous(actor.action_code(batch["action"]), batch["reward"])
            following, _ = actor.features(following, told, state)

        value = self.values(now)
        terminated = batch["terminated"].cpu().numpy()
        goes_on = ~(terminated | batch["truncated"].cpu().numpy())
        estimated = generalised_advantage(
            np.stack(self.signals(batch, goes_on), -1),
            value.cpu().numpy(),
            self.values(following).cpu().numpy(),
            (np.float32(s.gamma) * ~terminated)[..., None],
            goes_on[..., None],
            s.gae_lambda,
        )
        advantage = actor.tensor(estimated)
        data.update(old_value=value, old_params=batch["params"], target=value + advantage)
        data["old_log_prob"] = self.distribution.log_prob(batch["params"], batch["action"])
        if s.normalise_advantage:
            advantage[..., 0] = standardised(advantage[..., 0])
        return {**data, "advantage": advantage}

    def minibatches(self, data: Batch, epochs: int = 1, size: int | None = None) -> Iterator[Batch]:
        s = self.settings
        for _ in range(epochs):
            if self.actor.memory is None:
                yield from minibatches.of_steps(data, size or s.batch_size)
            else:
                yield from minibatches.of_sequences(data, size or s.batch_size, s.sequence_length)

    def whole(self, data: Batch) -> Batch:
        """All of the rollout as one minibatch."""
        return next(self.minibatches(data, size=2**62))

    def predict(self, minibatch: Batch) -> tuple[Tensor, Tensor]:
        """The policy's parameters and the values, as they are now."""
        features = minibatches.features(self.actor, minibatch)
        return self.actor.params(features), self.values(features)

    def judge(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        if self.actor.memory is not None:
            x, _ = self.actor.features(x, batch["previous"], batch["memory"])
        return self.distribution.summary(self.actor.params(x)), self.values(x)[..., 0]

    def descend(
        self,
        policy_loss: Tensor,
        value_loss: Tensor,
        params: Tensor,
        minibatch: Batch,
        clock: Clock,
    ) -> Metrics:
        s = self.settings
        loss = torch.add(policy_loss, value_loss, alpha=s.value_weight)
        if s.entropy_weight:
            loss = loss - s.entropy_weight * self.distribution.entropy(params).mean()
        with self.trust_region.around(lambda: self.predict(minibatch)[0]) as metrics:
            norm = self.optimiser.minimise(loss, clock.progress)
        return {**metrics, "actor_loss": policy_loss, "critic_loss": value_loss, "grad_norm": norm}

    @torch.no_grad()
    def _diagnostics(self, data: Batch) -> Metrics:
        everything = self.whole(data)
        params, _ = self.predict(everything)
        entropy = self.distribution.entropy(params).mean()
        return {
            "entropy": entropy,
            "perplexity": entropy.clamp(max=80).exp(),
            "kl": self.distribution.kl(everything["old_params"], params),
            "explained_variance": explained_variance(
                data["old_value"][..., 0], data["target"][..., 0]
            ),
        }
