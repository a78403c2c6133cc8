"""Random network distillation (Burda et al. 2019)."""

from torch import Tensor, nn

from rl_train.core.protocols import Batch
from rl_train.nets.mlp import Mlp
from rl_train.rewards.bonus import Curiosity


class Distillation(Curiosity):
    """Pays the error in predicting a fixed random network's view of the next observation."""

    def networks(self) -> list[nn.Module]:
        s = self.settings
        self.target, self.features = self.new_features().requires_grad_(False), self.new_features()
        size = self.target.size
        self.predictor = Mlp([size, s.width, s.width, size], init="orthogonal")
        return [self.target, self.features, self.predictor]

    def bonus(self, step: Batch) -> Tensor:
        guess = self.predictor.forward(self.features.forward(step["next_obs"]))
        return (guess - self.target.forward(step["next_obs"])).square().mean(-1)

    def losses(self, step: Batch) -> dict[str, Tensor]:
        return {"loss": self.bonus(step).mean()}
