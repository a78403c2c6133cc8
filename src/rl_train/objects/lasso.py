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
    def __init__(self, mlp: Mlp, inputs: int, strength: float) -> None:
        self.mlp, self.inputs, self.strength = mlp, inputs, strength
        self.scale = mlp.flat.new_ones(())  # a tensor, since a graph would freeze a number

    def __call__(self, lr: Tensor) -> None:
        self.mlp.shrink_inputs(self.inputs, self.scale * self.strength * lr)
