from rl_train.algos.common.config import ExplorationConfig
from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.settings import Count, NonNegative


class TD3Config(QActorCriticConfig):
    builder = "rl_train.algos.td3.learner:TD3Learner.build"
    family = "td3"

    policy_delay: Count = 2
    target_every: Count = 2
    target_noise: NonNegative = 0.2
    """The standard deviation of the noise that smooths the target policy."""
    target_noise_clip: NonNegative = 0.5
    """The max size of that noise."""
    output_penalty: NonNegative = 0.0
    """The weight of an L2 penalty on the actor's outputs before tanh, which can saturate."""
    explore: ExplorationConfig = ExplorationConfig(sigma=0.1)
