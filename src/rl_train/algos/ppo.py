"""Proximal policy optimisation (Schulman et al. 2017)."""

from torch import Tensor

from rl_train.algos.on_policy import Metrics, OnPolicyLearner
from rl_train.algos.on_policy_settings import PPO
from rl_train.core.protocols import Batch
from rl_train.core.schedule import Clock, decayed
from rl_train.ops.policy_losses import capped_ratio, clipped_surrogate_loss, value_errors


class PPOLearner(OnPolicyLearner):
    settings: PPO

    def improve(self, data: Batch, clock: Clock) -> Metrics:
        s, clip = self.settings, self.clip(clock)
        for minibatch in self.minibatches(data, s.epochs):
            params, value = self.predict(minibatch)
            ratio = self.ratio(params, minibatch)
            errors = value_errors(value, minibatch["target"], minibatch["old_value"], s.value_clip)
            policy_loss = self.policy_loss(ratio, minibatch["advantage"], clip)
            metrics = self.descend(policy_loss, self.value_loss(errors), params, minibatch, clock)
        return {**metrics, "clip_fraction": ((ratio - 1).abs() > clip).float()}

    def clip(self, clock: Clock) -> float:
        return self.settings.clip * decayed(self.settings.clip_schedule, clock.progress)

    def ratio(self, params: Tensor, minibatch: Batch) -> Tensor:
        log_prob = self.distribution.log_prob(params, minibatch["action"])
        return capped_ratio(log_prob - minibatch["old_log_prob"], self.settings.ratio_cap)

    def policy_loss(self, ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
        return clipped_surrogate_loss(ratio, advantage[:, 0], clip)

    def value_loss(self, errors: Tensor) -> Tensor:
        return errors.mean()
