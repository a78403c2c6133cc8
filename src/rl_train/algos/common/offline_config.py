"""The settings that the offline learners share."""

from rl_train.algos.common.config import InputConfig
from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.settings import Fraction, Part
from rl_train.demos.config import DemosConfig


class OfflineConfig(QActorCriticConfig):
    """Offline it steps no environment, so `steps` counts updates."""

    inputs: InputConfig = InputConfig(normalise=True, min_std=1e-3)
    demos: DemosConfig = DemosConfig()
    held_out: Fraction = 0.1
    """With `env=none`, the share of the episodes that is kept for validation."""
    online: bool | None = None
    """Collect too, with any `demos=` as a share of each batch. null: if `init=` has no `demos=`."""

    def resolve(self, traits: set[str]) -> Part:
        if self.online is not None:
            return self
        return self.model_copy(update={"online": "pretrained" in traits and "demos" not in traits})

    def gives(self) -> set[str]:
        return super().gives() | (set() if self.online else {"offline"})

    def excludes(self) -> set[str]:
        collecting = {"curriculum", "intrinsic_reward", "replaced_reward", "uses_model"}
        return super().excludes() | (set() if self.online else collecting)
