"""A group lasso on a network's inputs, which switches off the inputs that it can do without."""

import math

from torch import Tensor

from rl_train.nets.mlp import Mlp


class InputLasso:
    """The proximal step w <- w max(0, 1 - strength lr sqrt(width) / |w|) (Yuan and Lin 2006).

    Each of the first `inputs` inputs has a group w: its outgoing weights in the first layer.
    """

    def __init__(self, mlp: Mlp, inputs: int, strength: float) -> None:
        self.mlp, self.inputs = mlp, inputs
        self.rate = strength * math.sqrt(mlp.sizes[1])
        self.scale = mlp.flat.new_ones(())  # a tensor, since a graph would freeze a number

    def __call__(self, lr: float | Tensor) -> None:
        mlp = self.mlp
        first_layer = mlp.flat.detach()[: mlp.lengths[0]].view(-1, *mlp.sizes[:2])
        groups = first_layer[:, : self.inputs]
        norms = groups.norm(dim=-1, keepdim=True).clamp(min=1e-12)
        groups.mul_((1 - self.scale * self.rate * lr / norms).clamp(min=0))
