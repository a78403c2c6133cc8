"""The settings that the off-policy actor-critics share."""

from typing import Annotated

from pydantic import Field

from rl_train.algos.common.config import OffPolicyConfig
from rl_train.core.limits import Limit
from rl_train.core.network_config import NetworkConfig
from rl_train.core.settings import Count, CountOrZero, NonNegative, Positive


class QActorCriticConfig(OffPolicyConfig):
    actor: NetworkConfig = NetworkConfig()
    critic: NetworkConfig = NetworkConfig()
    critic_lr: Positive | None = None
    """The critics' learning rate. null: `lr`."""
    critics: Annotated[Count, Limit(1_024)] = 2
    """Critics in the ensemble."""
    policy_delay: Count = 1
    """Critic updates for each actor update."""
    critic_warmup: CountOrZero = 0
    """Updates at the start that train the critics alone."""
    action_penalty: NonNegative = 0.0
    """The weight of the mean squared action in the actor's loss."""
    smoothness: NonNegative = 0.0
    """The weight, in that loss, of the mean squared change in the action over a transition."""
    penalties_end: Annotated[float, Field(gt=0, le=1)] | None = 0.8
    """The share of the run by which the action and output penalties have faded to 0, starting
    from half of it. null: they last."""
    task_units: bool = True
    """On a goal task, scale rewards by how much more a step is worth at the goal than at a
    start, and keep `inputs.min_std` below a fifth of the distance between the two."""
    cloning_weight: NonNegative = 0.0
    """With `demos=`, the weight of the squared error from demonstrated actions in that loss."""
    q_filter: bool = True
    """Clone only the demonstrated actions that the critic rates above the actor's."""
    hindsight_cloning: NonNegative = 0.0
    """With HER, the weight of the squared error from the actions that led to hindsight goals."""
    trust_region: Positive | None = None
    """TRAC's limit on the actor's step, for each action dimension. null: none."""
    clip_to_task: bool = True
    """Clip TD targets to the range of returns that a sparse goal task allows."""
    target_limit: Positive | None = None
    """Clip TD targets to plus or minus this. null: no limit."""

    def needs(self) -> set[str]:
        return {"continuous", "bounded"}

    def work_per_step(self) -> float:
        return self.updates_per_step * self.work_per_update(self.critic.hidden, self.critics)

    def gives(self) -> set[str]:
        return super().gives() | {"critic", "control", "encoder", "policy_and_value"}
