"""An L2 penalty on an actor's outputs before tanh. No other gradient passes a saturated tanh."""

from torch import Tensor

from rl_train.nets.actors import DeterministicActor
from rl_train.nets.protocols import Actor


def action_and_penalty(actor: Actor, x: Tensor, weight: float) -> tuple[Tensor, Tensor | float]:
    """`actor.best(x)`, and weight * mean u^2 / 2 over the outputs u of its network."""
    if not weight:
        return actor.best(x), 0.0
    outputs = actor.network.forward(x)
    # One forward pass serves both, unless the actor's class has a `best` of its own.
    is_stock = type(actor).best is DeterministicActor.best
    action = actor.to_action(outputs) if is_stock else actor.best(x)
    return action, 0.5 * weight * outputs.square().mean()
