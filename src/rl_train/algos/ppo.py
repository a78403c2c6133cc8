"""Proximal policy optimisation (Schulman et al. 2017)."""

from torch import Tensor

from rl_train.algos.on_policy import Metrics, OnPolicyLearner
from rl_train.algos.on_policy_settings import PPO
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock, decayed
from rl_train.ops.policy_losses import capped_ratio, clipped_surrogate_loss, value_errors


class PPOLearner(OnPolicyLearner):
    settings: PPO

    def improve(self, data: Batch, clock: Clock) -> Metrics:
        metrics = self.take_steps(data, clock, self.settings.epochs)
        clipped = (metrics.pop("ratio") - 1).abs() > self.clip(clock)
        return {**metrics, "clip_fraction": clipped.float()}

    def step(self, minibatch: Batch, clock: Clock) -> Update:
        s = self.settings
        params, value = self.predict(minibatch)
        ratio = self.ratio(params, minibatch)
        errors = value_errors(value, minibatch["target"], minibatch["old_value"], s.value_clip)
        policy_loss = self.policy_loss(ratio, minibatch["advantage"], self.clip(clock))
        metrics = self.descend(policy_loss, self.value_loss(errors), params, minibatch, clock)
        return Update({**metrics, "ratio": ratio})

    def clip(self, clock: Clock) -> float:
        return self.settings.clip * decayed(self.settings.clip_schedule, clock.progress)

    def ratio(self, params: Tensor, minibatch: Batch) -> Tensor:
        log_prob = self.distribution.log_prob(params, minibatch["action"])
        return capped_ratio(log_prob - minibatch["old_log_prob"], self.settings.ratio_cap)

    def policy_loss(self, ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
        return clipped_surrogate_loss(ratio, advantage[:, 0], clip)

    def value_loss(self, errors: Tensor) -> Tensor:
        return errors.mean()
