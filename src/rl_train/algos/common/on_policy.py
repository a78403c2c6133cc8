"""What the on-policy learners share: critics, advantages, minibatches and diagnostics."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rl_train.accel.cuda_graphs import Accelerator
from rl_train.algos.common import minibatches
from rl_train.algos.common.networks import (
    hidden_widths,
    make_critic_inputs,
    make_optimiser,
    make_policy,
    network_options,
    with_inputs,
)
from rl_train.algos.common.on_policy_config import OnPolicyConfig, PolicyGradientConfig
from rl_train.core.protocols import Array, Batch, Learner, Update, UpdateFn
from rl_train.core.schedule import Clock, PerRound
from rl_train.nets.factory import make_network
from rl_train.nets.inputs import EncoderOwner, inputs_of, suits_variants
from rl_train.nets.network import Network
from rl_train.nets.scaling import RewardScaler
from rl_train.nets.stochastic import StochasticActor
from rl_train.nets.trust_region import TrustRegion
from rl_train.ops.policy_losses import explained_variance, standardised
from rl_train.ops.returns import generalised_advantage
from rl_train.replay.build import add_buffer
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

Metrics = dict[str, Any]


def make_actor(config: PolicyGradientConfig, run: Wiring, **recurrence: Any) -> StochasticActor:
    head = config.model_dump(include={"log_std", "std_from_state"})
    head["beta"] = config.distribution == "beta"
    return make_policy(StochasticActor, config, config.actor, run, **head, **recurrence)


def make_critic(
    config: PolicyGradientConfig, run: Wiring, actor: StochasticActor, members: int | None = None
) -> Network:
    """It reads the actor's memory too."""
    own = make_critic_inputs(config, run, actor)
    features = (own or actor.inputs).size + actor.feature_size - actor.inputs.size
    sizes = [features, *hidden_widths(config, config.critic), 1]
    options = network_options(config, config.critic, output_scale=1.0)
    return with_inputs(run.device.place(make_network(sizes, members, **options)), own)


class OnPolicyLearner(Learner):
    """Values, returns and advantages are `[..., signals]`: the reward, and perhaps a cost."""

    saved: ClassVar[Sequence[str]] = ("actor", "critic", "optimiser", "reward_scaler")
    signal_count = 1
    steps_alike = True  # a gradient step reads no Python number that changes, so can be a graph

    def __init__(
        self,
        config: OnPolicyConfig,
        actor: StochasticActor,
        critic: Network,
        accelerator: Accelerator,
    ) -> None:
        self.config, self.actor, self.critic = config, actor, critic
        self.distribution, self.accelerator = actor.distribution, accelerator
        self.critic_inputs = inputs_of(critic, actor)
        self.shares_inputs = self.critic_inputs is actor.inputs
        self.optimiser = make_optimiser(config, self.optimised())
        if config.separate_clipping:
            self.optimiser.clip_apart(critic.parameters())
        self.reward_scaler = RewardScaler(config.gamma, config.reward_clip)
        self.trust_region = TrustRegion(actor, self.distribution.step_size, config.trust_region)

    @classmethod
    def build(cls, config: OnPolicyConfig, run: Wiring) -> None:
        sees = {"sees_action": config.previous_action, "sees_reward": config.previous_reward}
        recurrence = {"memory": config.memory, **sees} if config.recurrent else {}
        run.policy = run.behaviour = actor = make_actor(config, run, **recurrence)
        critic = make_critic(config, run, actor, cls.signal_count)
        learner = cls(config, actor, critic, Accelerator(run.device.where))
        loader = BatchLoader(add_buffer(run, config.rollout), run.device.where)
        run.trainers[MAIN] = Trainer(learner, run.provide(BatchLoader, loader), PerRound())
        owner = EncoderOwner(actor.inputs, learner.optimiser, learner.policy_and_value)
        run.provide(EncoderOwner, owner)

    def optimised(self) -> list[Tensor]:
        return [*self.actor.parameters(), *self.critic.parameters()]

    @property
    def names_variants(self) -> bool:
        on_host = self.config.recurrent or self.config.trust_region or not self.steps_alike
        inputs = self.actor.inputs, self.critic_inputs
        return not on_host and all(suits_variants(each, self.optimiser) for each in inputs)

    @property
    def cuda_graphs(self) -> bool:
        return self.actor.inputs.encoder is None and self.critic_inputs.encoder is None

    @property
    def gradient_steps(self) -> int:
        c = self.config
        return getattr(c, "epochs", 1) * -(-c.rollout // c.batch_size)

    def accelerated(self, step: UpdateFn, minibatch: Batch, clock: Clock) -> Update:
        """`step(minibatch, clock)`, compiled or as a CUDA graph where that is possible."""
        named = self.names_variants and (self.cuda_graphs or not self.accelerator.on_cuda)
        return self.accelerator.run(step, minibatch, clock, len(minibatch["x"]) if named else None)

    def signals(self, batch: Batch, goes_on: Array) -> list[Array]:
        reward = batch["reward"].cpu().numpy()
        return [self.reward_scaler(reward, goes_on) if self.config.normalise_reward else reward]

    def critic_column(self, obs: Tensor) -> Batch:
        return {} if self.shares_inputs else {"critic_x": self.critic_inputs.prepare(obs)}

    def critic_features(self, features: Tensor, columns: Batch) -> Tensor:
        """From the actor's, whose memory it keeps, and the `critic_column`."""
        if self.shares_inputs:
            return features
        own = self.critic_inputs.encode(columns["critic_x"])
        return torch.cat([own, features[..., self.actor.inputs.size :]], -1)

    def values(self, features: Tensor) -> Tensor:
        return self.critic.forward(features).squeeze(-1).movedim(0, -1)

    @torch.no_grad()
    def estimate_advantages(self, batch: Batch, clock: Clock) -> Batch:
        """The rollout's `[time, env]` columns, with GAE advantages and value targets."""
        c, actor = self.config, self.actor
        rollout = {"x": actor.inputs.prepare(batch["obs"]), "action": batch["action"]}
        if (allowed := actor.spec.obs.allowed(batch["obs"])) is not None:
            rollout["allowed"] = allowed
        now, following = actor.inputs.encode(rollout["x"]), actor.inputs(batch["next_obs"])
        if actor.memory is not None:
            rollout.update({name: batch[name] for name in ("first", "memory", "previous")})
            now, state = actor.features(now, batch["previous"], batch["memory"])
            previous = actor.previous(actor.action_code(batch["action"]), batch["reward"])
            following, _ = actor.features(following, previous, state)

        rollout |= self.critic_column(batch["obs"])
        value = self.values(self.critic_features(now, rollout))
        following = self.critic_features(following, self.critic_column(batch["next_obs"]))
        terminated = batch["terminated"].cpu().numpy()
        goes_on = ~(terminated | batch["truncated"].cpu().numpy())
        estimated = generalised_advantage(
            np.stack(self.signals(batch, goes_on), -1),
            value.cpu().numpy(),
            self.values(following).cpu().numpy(),
            (np.float32(c.gamma) * ~terminated)[..., None],
            goes_on[..., None],
            c.gae_lambda,
        )
        advantage = actor.tensor(estimated)
        rollout.update(old_value=value, old_params=batch["params"], target=value + advantage)
        rollout["old_log_prob"] = self.distribution.log_prob(batch["params"], batch["action"])
        if c.normalise_advantage:
            advantage[..., 0] = standardised(advantage[..., 0])
        return {**rollout, "advantage": advantage}

    def minibatches(
        self, rollout: Batch, epochs: int = 1, size: int | None = None
    ) -> Iterator[Batch]:
        c = self.config
        for _ in range(epochs):
            if self.actor.memory is None:
                yield from minibatches.of_steps(rollout, size or c.batch_size)
            else:
                yield from minibatches.of_sequences(
                    rollout, size or c.batch_size, c.sequence_length
                )

    def whole(self, rollout: Batch) -> Batch:
        """All of the rollout as one minibatch."""
        return next(self.minibatches(rollout, size=2**62))

    def predict(self, minibatch: Batch) -> tuple[Tensor, Tensor]:
        """The policy's parameters and the values, as they are now."""
        features = minibatches.features(self.actor, minibatch)
        params = self.actor.params(features, allowed=minibatch.get("allowed"))
        return params, self.values(self.critic_features(features, minibatch))

    def policy_and_value(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        if self.actor.memory is not None:
            x, _ = self.actor.features(x, batch["previous"], batch["memory"])
        policy = self.distribution.summary(self.actor.params(x))
        return policy, self.values(self.critic_features(x, self.critic_column(batch["obs"])))[
            ..., 0
        ]

    def gradient_step(
        self,
        policy_loss: Tensor,
        value_loss: Tensor,
        params: Tensor,
        minibatch: Batch,
        clock: Clock,
    ) -> Metrics:
        c = self.config
        loss = torch.add(policy_loss, value_loss, alpha=c.value_weight)
        if c.entropy_weight:
            loss = loss - c.entropy_weight * self.distribution.entropy(params).mean()
        losses = {"actor_loss": policy_loss, "critic_loss": value_loss}
        return {**self.minimise(loss, minibatch, clock), **losses}

    def minimise(self, loss: Tensor, minibatch: Batch, clock: Clock) -> Metrics:
        """One optimiser step, within TRAC's trust region if there is one."""
        with self.trust_region.around(lambda: self.predict(minibatch)[0]) as metrics:
            norm = self.optimiser.minimise(loss, clock.progress)
        return {**metrics, "grad_norm": norm}

    def finish(self, batch: Batch, rollout: Batch, metrics: Metrics) -> Update:
        metrics = {**metrics, **self._diagnostics(rollout)}
        # Only now, so that learning saw the inputs on which the policy acted.
        for inputs in dict.fromkeys([self.actor.inputs, self.critic_inputs]):
            inputs.observe(batch["obs"])
        return Update(metrics)

    @torch.no_grad()
    def _diagnostics(self, rollout: Batch) -> Metrics:
        everything = self.whole(rollout)
        params, _ = self.predict(everything)
        entropy = self.distribution.entropy(params).mean()
        return {
            "entropy": entropy,
            "perplexity": entropy.clamp(max=80).exp(),
            "kl": self.distribution.kl(everything["old_params"], params),
            "explained_variance": explained_variance(
                rollout["old_value"][..., 0], rollout["target"][..., 0]
            ),
        }
