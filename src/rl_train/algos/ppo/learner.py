"""PPO's update (Schulman et al. 2017, algorithm 1 and equation 9)."""

import torch
from torch import Tensor

from rl_train.algos.common.on_policy import OnPolicyLearner
from rl_train.algos.ppo.config import PPOConfig
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock, decayed
from rl_train.core.state import State
from rl_train.ops.policy_losses import capped_ratio, clipped_surrogate_loss, value_errors

TARGET_KL, LR_FACTOR, MIN_LR, MAX_LR = 0.01, 1.5, 1e-5, 1e-2


class PPOLearner(OnPolicyLearner):
    config: PPOConfig

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        rollout = self.estimate_advantages(batch, clock)
        if c.smoothness:
            rollout["next_x"] = self.actor.inputs.prepare(batch["next_obs"])

        # A function, so that it can be replayed as a graph.
        def step(minibatch: Batch, clock: Clock) -> Update:
            params, value = self.predict(minibatch)
            log_prob = self.distribution.log_prob(params, minibatch["action"])
            ratio = capped_ratio(log_prob - minibatch["old_log_prob"], c.ratio_cap)
            policy_loss = self.policy_loss(ratio, minibatch["advantage"], self.clip(clock))
            errors = value_errors(value, minibatch["target"], minibatch["old_value"], c.value_clip)
            value_loss = self.value_loss(errors)

            loss = torch.add(policy_loss, value_loss, alpha=c.value_weight)
            if c.entropy_weight:
                loss = loss - c.entropy_weight * self.distribution.entropy(params).mean()
            if c.smoothness:
                following = self.actor.best(self.actor.inputs.encode(minibatch["next_x"]))
                change = self.distribution.mode(params) - following
                loss = loss + c.smoothness * change.square().mean()
            if self.adapts_lr:
                self.adapt_lr(self.distribution.kl(minibatch["old_params"], params.detach()).mean())
            metrics = self.minimise(loss, minibatch, clock)
            losses = {"actor_loss": policy_loss, "critic_loss": value_loss}
            return Update({**metrics, **losses, "ratio": ratio})

        for minibatch in self.minibatches(rollout, c.epochs):
            metrics = dict(self.accelerated(step, minibatch, clock).metrics)
        metrics["clip_fraction"] = ((metrics.pop("ratio") - 1).abs() > self.clip(clock)).float()
        metrics["lr"] = self.optimiser.lr if self.adapts_lr else None
        return self.finish(batch, rollout, metrics)

    @property
    def adapts_lr(self) -> bool:
        return self.config.lr_schedule == "adaptive"

    def adapt_lr(self, kl: Tensor) -> None:
        """Down above twice the target, and up below half of it (Rudin et al. 2021)."""
        c, lr = self.config, self.optimiser.lr
        target = c.target_kl or TARGET_KL
        changed = (lr / LR_FACTOR).where(
            kl > 2 * target, (lr * LR_FACTOR).where(kl < target / 2, lr)
        )
        lr.copy_(changed.clamp(min(MIN_LR, c.lr), max(MAX_LR, c.lr)))

    def state_dict(self) -> State:
        return {**super().state_dict(), **({"lr": self.optimiser.lr} if self.adapts_lr else {})}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        if self.adapts_lr:
            self.optimiser.lr.copy_(state["lr"])

    def clip(self, clock: Clock) -> float:
        return self.config.clip * decayed(self.config.clip_schedule, clock.progress)

    def policy_loss(self, ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
        return clipped_surrogate_loss(ratio, advantage[:, 0], clip)

    def value_loss(self, errors: Tensor) -> Tensor:
        return errors.mean()
