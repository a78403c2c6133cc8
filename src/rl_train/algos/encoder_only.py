"""A learner with no loss of its own, whose optimiser serves a representation loss."""

from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.inputs import Inputs
from rl_train.nets.optimiser import Optimiser


class EncoderOnly(Learner):
    saved = ("inputs", "optimiser")

    def __init__(self, inputs: Inputs, optimiser: Optimiser) -> None:
        self.inputs, self.optimiser = inputs, optimiser

    def update(self, batch: Batch, clock: Clock) -> Update:
        self.inputs.observe(batch["obs"])
        nothing = batch["obs"].new_zeros(())
        return Update({"grad_norm": self.optimiser.minimise(nothing, clock.progress)})
