"""A group lasso on networks' inputs, so that they do not memorise the few early contacts."""

import math

from torch import Tensor

from rl_train.core.protocols import InsertResult
from rl_train.nets.mlp import Mlp
from rl_train.objects.config import ObjectsConfig
from rl_train.objects.movement import Movement
from rl_train.wiring.interfaces import TrainedNetworks
from rl_train.wiring.wiring import Wiring


def add_lassos(config: ObjectsConfig, movement: Movement, run: Wiring) -> None:
    lassos, clock = [], run.clock
    for network, inputs, optimiser in run.find(TrainedNetworks) or ():
        if isinstance(network, Mlp):
            lassos.append(InputLasso(network, inputs, config.lasso))
            optimiser.proximal_steps.append(lassos[-1])

    def set_scale(_: InsertResult) -> None:
        fade = min((config.lasso_steps or math.inf) / max(clock.steps, 1), 1.0) ** 2
        for lasso in lassos:
            lasso.scale.fill_(movement.has_object * fade)

    run.hooks.on_insert.append(set_scale)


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
