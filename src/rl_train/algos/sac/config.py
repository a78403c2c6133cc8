from typing import Annotated, Literal, Self

from pydantic import model_validator

from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, NonNegative, Part, Positive


class SACConfig(QActorCriticConfig):
    builder = "rl_train.algos.sac.learner:SACLearner.build"
    family = "sac"

    alpha: Positive = 1.0
    """The temperature that weights the entropy, or its initial value if it is learned."""
    learn_alpha: bool = True
    """Tune the temperature towards the target entropy."""
    alpha_lr: Positive | None = None
    """The temperature's learning rate. null: `lr`."""
    entropy_per_dimension: float = -1.0
    """The target entropy, for each action dimension."""
    prior: Literal["uniform", "normal"] = "uniform"
    """The distribution of actions that the policy is regularised towards."""
    value_network: bool = False
    """Bootstrap from a learned state value, as the first SAC paper does."""
    reparameterise: bool = True
    """Use the reparameterisation trick. false: the score-function gradient."""
    output_penalty: NonNegative = 0.0
    """The weight of an L2 penalty on the Gaussian's mean and log standard deviation."""
    target_critics: Annotated[Count | None, Limit(1_024)] = None
    """The target is the minimum of a random subset of this size, as in REDQ. null: of all."""
    actor_critics: Literal["min", "mean"] = "min"
    """Of the critics' values, what the actor maximises."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.target_critics or 0) > self.critics:
            raise ValueError("target_critics cannot be more than critics")
        if self.value_network and type(self).builder not in (SACConfig.builder, SAC_V):
            raise ValueError("value_network=true would replace this algorithm's own learner")
        return self

    def resolve(self, traits: set[str]) -> Part:
        return SACVConfig(**self.model_dump()) if self.value_network else self


SAC_V = "rl_train.algos.sac.value_learner:SACVLearner.build"


class SACVConfig(SACConfig):
    builder = SAC_V
