"""Actor-critic on replayed sequences, corrected by V-trace (Espeholt et al. 2018)."""

import torch
from torch import Tensor

from rl_train.algos.on_policy import make_critic
from rl_train.algos.on_policy_settings import VTrace
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.device import Device
from rl_train.nets.stochastic import StochasticActor
from rl_train.ops.policy_losses import capped_ratio, explained_variance
from rl_train.ops.returns import v_trace


class VTraceLearner(Learner):
    saved = ("actor", "critic", "optimiser", "updates")

    def __init__(self, settings: VTrace, actor: StochasticActor, device: Device) -> None:
        self.settings, self.actor = settings, actor
        self.critic = device.place(make_critic(settings, actor.feature_size))
        self.optimiser = settings.optimise([*actor.parameters(), *self.critic.parameters()])
        self.updates = 0

    def judge(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.actor.distribution.summary(self.actor.params(x)), self.critic(x).squeeze(-1)

    def update(self, batch: Batch, clock: Clock) -> Update:
        s, distribution, valid = self.settings, self.actor.distribution, batch["valid"]
        self.updates += 1
        x, next_x = self.actor.inputs.of_transitions(batch, self.updates)
        params, value = self.actor.params(x), self.critic.forward(x).squeeze(-1)
        log_prob = distribution.log_prob(params, batch["action"])

        with torch.no_grad():
            log_ratio = log_prob - distribution.log_prob(batch["params"], batch["action"])
            terms = (
                s.reward_scale * batch["reward"],
                value.detach(),
                self.critic.forward(next_x).squeeze(-1),
                s.gamma * ~batch["terminated"],
                ~(batch["terminated"] | batch["truncated"]),
                capped_ratio(log_ratio, s.rho_clip) * valid,
                capped_ratio(log_ratio, s.c_clip),
            )
            target, advantage = map(self.actor.tensor, v_trace(*(t.cpu().numpy() for t in terms)))
            priority = (target - value).abs()
            advantage = advantage[valid]
            if s.normalise_advantage:
                # Not centred: that would give weight back to samples whose ratio is near zero.
                advantage = advantage / (advantage.square().mean().sqrt() + 1e-8)

        weight = batch["weight"][valid] if "weight" in batch else 1.0
        policy_loss = -(weight * advantage * log_prob[valid]).mean()
        value_loss = 0.5 * (weight * (value - target)[valid].square()).mean()
        entropy = distribution.entropy(params)[valid].mean()
        loss = policy_loss + s.value_weight * value_loss - s.entropy_weight * entropy
        metrics = {
            "grad_norm": self.optimiser.minimise(loss, clock.progress),
            "actor_loss": policy_loss,
            "critic_loss": value_loss,
            "entropy": entropy,
            "perplexity": entropy.detach().clamp(max=80).exp(),
            "kl": distribution.kl(batch["params"], params.detach()),
            "explained_variance": explained_variance(value.detach(), target),
        }
        return Update(metrics, write_back={"priority": priority})
