from rl_train.algos.td3.config import TD3Config
from rl_train.core.limits import Product
from rl_train.core.network_config import Activation
from rl_train.core.settings import Count, Fraction, Width


class TD7Config(TD3Config):
    builder = "rl_train.algos.td7.learner:TD7Learner.build"
    family = "td7"
    products = (Product("weights", 10**8, "algo.embedding algo.embedding"),)

    tau: Fraction = 1.0
    target_every: Count = 250
    """Updates between steps of the target networks and of the frozen encoders."""
    embedding: Width = 128
    """The size of the embeddings, and the width of their encoders."""
    critic_activation: Activation = "elu"
    """Of the critics and the encoders. `activation` is the actor's."""
    checkpoints: bool = False
    """Hold the policy still for whole episodes, and save the one whose worst return is best."""

    def excludes(self) -> set[str]:
        return super().excludes() | {"uses_model"}
