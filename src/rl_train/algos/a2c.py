"""Advantage actor-critic (Mnih et al. 2016)."""

from rl_train.algos.on_policy import OnPolicyLearner
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock


class A2CLearner(OnPolicyLearner):
    def step(self, minibatch: Batch, clock: Clock) -> Update:
        params, value = self.predict(minibatch)
        log_prob = self.distribution.log_prob(params, minibatch["action"])
        policy_loss = -(log_prob * minibatch["advantage"][:, 0]).mean()
        value_loss = 0.5 * (value - minibatch["target"]).square().mean()
        return Update(self.descend(policy_loss, value_loss, params, minibatch, clock))
