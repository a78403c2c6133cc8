"""The settings that the policy-gradient methods share."""

from typing import Literal

from rl_train.algos.common.config import AlgoConfig, InputConfig
from rl_train.core.limits import Product
from rl_train.core.network_config import Activation, Init, NetworkConfig
from rl_train.core.settings import (
    Fraction,
    Horizon,
    NonNegative,
    Positive,
    RoundSteps,
    Width,
    Widths,
)


class PolicyGradientConfig(AlgoConfig):
    actor: NetworkConfig = NetworkConfig()
    critic: NetworkConfig = NetworkConfig()
    hidden: Widths = [64, 64]
    activation: Activation = "tanh"
    init: Init = "orthogonal"
    output_scale: Positive = 0.01
    """Scales the initial weights of the actor's output layer. The critic's are left alone."""
    optimiser_eps: Positive = 1e-5
    max_grad_norm: Positive | None = 0.5
    inputs: InputConfig = InputConfig(normalise=True)
    distribution: Literal["gaussian", "beta"] = "gaussian"
    """Of continuous actions."""
    log_std: float = -0.5
    """The Gaussian's initial log standard deviation."""
    std_from_state: bool = False
    """Let the standard deviation depend on the observation."""
    value_weight: NonNegative = 0.5
    """Of the value loss."""
    entropy_weight: NonNegative = 0.0
    """Of the entropy bonus."""
    recurrent: bool = False
    """Put a GRU in front of the actor and the critic."""

    def needs(self) -> set[str]:
        return {"continuous", "bounded"} if self.distribution == "beta" else set()

    def gives(self) -> set[str]:
        return {"learner", "encoder", "policy_and_value"}


class OnPolicyConfig(PolicyGradientConfig):
    products = (Product("samples in an update", 10**9, "algo.rollout algo.epochs"),)

    rollout: RoundSteps = 2048
    """Steps, over all environments, collected for each update."""
    gae_lambda: Fraction = 0.95
    """The lambda of generalised advantage estimation. 1: returns to the rollout's end."""
    normalise_advantage: bool = True
    """Standardise the advantages of each rollout."""
    normalise_reward: bool = True
    """Divide rewards by the running standard deviation of discounted returns."""
    reward_clip: Positive | None = None
    """The max size of a reward after that. It makes rare prizes count for less. null: none."""
    separate_clipping: bool = False
    """Apply `max_grad_norm` to the actor and to the critic, and not to both as one."""
    memory: Width = 64
    """The width of a recurrent policy's state."""
    sequence_length: Horizon = 16
    """Steps of backpropagation through time."""
    previous_action: bool = False
    """Give the GRU the previous action."""
    previous_reward: bool = False
    """Give the GRU the previous reward."""
    trust_region: Positive | None = None
    """TRAC's limit on the actor's step, for each action dimension. null: none."""
