from typing import Annotated, Literal

from rl_train.algos.ppo.config import PPOConfig
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Positive


class CPPOConfig(PPOConfig):
    builder = "rl_train.algos.cppo.learner:CPPOLearner.build"
    family = "cppo"

    cost_limit: NonNegative = 25.0
    """On an episode's undiscounted cost."""
    cost_scale: Positive = 10.0
    """Divides costs and the limit."""
    final_cost_limit: NonNegative | None = None
    """A second limit, which takes over at `limit_changes_at`. null: none."""
    limit_changes_at: CountOrZero = 0
    """The step at which `final_cost_limit` takes over."""
    kp: NonNegative = 0.1
    """The proportional gain of the Lagrange multiplier's PID controller."""
    ki: NonNegative = 0.01
    """Its integral gain."""
    kd: NonNegative = 0.0
    """Its derivative gain."""
    smoothing: Fraction = 0.95
    """Of the moving averages in its proportional and derivative terms."""
    derivative_delay: Annotated[Count, Limit(100_000)] = 1
    """Rollouts over which its derivative is taken."""
    objective: Literal["sum", "difference", "plain"] = "sum"
    """With multiplier m: (reward - m cost) / (1 + m); (1 - m) reward - m cost; reward - m cost."""
    balancing: Literal["none", "kl", "gradient"] = "none"
    """Scale the cost's loss to move the policy as far as the reward's, by this measure."""
    quadratic_weight: NonNegative = 0.0
    """Of a quadratic penalty on the violation."""
    cost_value_weight: NonNegative = 1.0
    """Of the cost critic's loss, relative to the reward critic's."""

    def needs(self) -> set[str]:
        return super().needs() | {"cost"}

    def limit_at(self, step: int) -> float:
        if self.final_cost_limit is not None and step >= self.limit_changes_at:
            return self.final_cost_limit
        return self.cost_limit
