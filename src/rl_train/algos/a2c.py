"""Advantage actor-critic (Mnih et al. 2016)."""

from rl_train.algos.on_policy import Metrics, OnPolicyLearner
from rl_train.core.protocols import Batch
from rl_train.core.schedule import Clock


class A2CLearner(OnPolicyLearner):
    def improve(self, data: Batch, clock: Clock) -> Metrics:
        for minibatch in self.minibatches(data):
            params, value = self.predict(minibatch)
            log_prob = self.distribution.log_prob(params, minibatch["action"])
            policy_loss = -(log_prob * minibatch["advantage"][:, 0]).mean()
            value_loss = 0.5 * (value - minibatch["target"]).square().mean()
            metrics = self.descend(policy_loss, value_loss, params, minibatch, clock)
        return metrics
