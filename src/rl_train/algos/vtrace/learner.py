"""Actor-critic on replayed sequences, corrected by V-trace (Espeholt et al. 2018)."""

import torch
from torch import Tensor

from rl_train.algos.common.networks import make_optimiser
from rl_train.algos.common.on_policy import make_actor, make_critic
from rl_train.algos.vtrace.config import VTraceConfig
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.nets.inputs import EncoderOwner, inputs_of
from rl_train.nets.network import Network
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.policy_losses import capped_ratio, explained_variance
from rl_train.ops.returns import v_trace
from rl_train.replay.build import add_buffer, add_replay_loader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring


class VTraceLearner(Learner):
    saved = ("actor", "critic", "optimiser", "updates", "actor_optimiser")

    def __init__(self, config: VTraceConfig, actor: StochasticActor, critic: Network) -> None:
        self.config, self.actor, self.critic = config, actor, critic
        self.inputs = inputs_of(critic, actor)
        self.shares_inputs = self.inputs is actor.inputs
        trained = [*actor.parameters(), *self.critic.parameters()]
        self.actor_optimiser = None
        if config.critic_warmup or config.policy_delay > 1:
            # A shared optimiser's momentum would move the actor between its updates.
            shared = actor.inputs.parameters() if self.shares_inputs else ()
            trained = [*shared, *self.critic.parameters()]
            own = [p for p in actor.parameters() if all(p is not other for other in trained)]
            self.actor_optimiser = make_optimiser(config, own)
        self.optimiser = make_optimiser(config, trained)
        self.updates = 0

    @classmethod
    def build(cls, config: VTraceConfig, run: Wiring) -> None:
        run.policy = run.behaviour = actor = make_actor(config, run)
        learner = cls(config, actor, make_critic(config, run, actor))
        add_buffer(run, config.round_steps, run.replay_capacity)
        loader = add_replay_loader(run, config.batch_size, config.n_step, across_episodes=True)
        schedule = PerStep(config.updates_per_step, config.learning_starts)
        run.trainers[MAIN] = Trainer(learner, loader, schedule)
        own = None if learner.shares_inputs else learner.actor_optimiser
        owner = EncoderOwner(actor.inputs, own or learner.optimiser, learner.policy_and_value)
        run.provide(EncoderOwner, owner)

    def policy_and_value(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        value = self.critic(x if self.shares_inputs else self.inputs(batch["obs"])).squeeze(-1)
        return self.actor.distribution.summary(self.actor.params(x)), value

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, distribution, valid = self.config, self.actor.distribution, batch["valid"]
        self.updates += 1
        for inputs in dict.fromkeys([self.inputs, self.actor.inputs]):
            inputs.observe_transitions(batch, self.updates)
        x, next_x = self.inputs.of_transitions(batch)
        actor_x = x if self.actor_optimiser is None else x.detach()
        if not self.shares_inputs:
            actor_x, _ = self.actor.inputs.of_transitions(batch)
        params = self.actor.params(actor_x, allowed=self.actor.spec.obs.allowed(batch["obs"]))
        value = self.critic.forward(x).squeeze(-1)
        log_prob = distribution.log_prob(params, batch["action"])

        with torch.no_grad():
            log_ratio = log_prob - distribution.log_prob(batch["params"], batch["action"])
            terms = (
                c.reward_scale * batch["reward"],
                value.detach(),
                self.critic.forward(next_x).squeeze(-1),
                c.gamma * ~batch["terminated"],
                ~(batch["terminated"] | batch["truncated"]),
                capped_ratio(log_ratio, c.rho_clip) * valid,
                capped_ratio(log_ratio, c.c_clip),
            )
            target, advantage = map(self.actor.tensor, v_trace(*(t.cpu().numpy() for t in terms)))
            priority = (target - value).abs()
            advantage = advantage[valid]
            if c.normalise_advantage:
                # Not centred: that would give weight back to samples whose ratio is near zero.
                advantage = advantage / (advantage.square().mean().sqrt() + 1e-8)

        weight = batch["weight"][valid] if "weight" in batch else 1.0
        policy_loss = -(weight * advantage * log_prob[valid]).mean()
        value_loss = 0.5 * (weight * (value - target)[valid].square()).mean()
        entropy = distribution.entropy(params)[valid].mean()
        kl = distribution.kl(batch["params"], params)[valid].mean()
        actor_loss = policy_loss - c.entropy_weight * entropy
        if c.kl_weight:
            actor_loss = actor_loss + c.kl_weight * kl
        if self.actor_optimiser is None:
            loss = actor_loss + c.value_weight * value_loss
        else:
            loss = c.value_weight * value_loss
            if self.updates > c.critic_warmup and self.updates % c.policy_delay == 0:
                self.actor_optimiser.minimise(actor_loss, clock.progress)
        metrics = {
            "grad_norm": self.optimiser.minimise(loss, clock.progress),
            "actor_loss": policy_loss,
            "critic_loss": value_loss,
            "entropy": entropy,
            "perplexity": entropy.detach().clamp(max=80).exp(),
            "kl": kl,
            "explained_variance": explained_variance(value.detach(), target),
        }
        return Update(metrics, write_back={"priority": priority})
