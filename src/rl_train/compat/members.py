"""Old names of attributes and arguments. Importing this module adds them to today's classes."""

import copy
from functools import partial, wraps
from typing import Any

from rl_train.models.planner import Planner
from rl_train.models.simulator import Simulator
from rl_train.nets.action_values import ActionValues
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.encoders import ImageEncoder
from rl_train.nets.exploration import Exploring
from rl_train.nets.inputs import EncoderOwner, Inputs
from rl_train.nets.muzero import MuZeroPolicy
from rl_train.nets.policy import RandomPolicy, SavedPolicy
from rl_train.nets.stochastic import StochasticActor
from rl_train.replay.loader import BatchLoader
from rl_train.replay.selector import Selector
from rl_train.wiring.trainer import Trainer


def alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


def _rename_keywords(cls: Any, name: str, **renamed: str) -> None:
    method = getattr(cls, name)

    @wraps(method)
    def with_old_keywords(*args: Any, **kwargs: Any) -> Any:
        if not kwargs:  # as the loop calls `act`, at every step
            return method(*args)
        return method(*args, **{renamed.get(key, key): value for key, value in kwargs.items()})

    setattr(cls, name, with_old_keywords)


def _rename(cls: Any, **renamed: str) -> None:
    """For reading and setting, as keywords of the constructor, and in a subclass's body."""

    def with_old_attributes(subclass: type) -> None:
        for old in renamed.keys() & vars(subclass).keys():
            setattr(subclass, renamed[old], vars(subclass)[old])
            delattr(subclass, old)

    _rename_keywords(cls, "__init__", **renamed)
    cls.__init_subclass__ = classmethod(with_old_attributes)
    for old, new in renamed.items():
        setattr(cls, old, alias(new))


_rename(BatchLoader, store="buffer")
_rename(Selector, store="buffer", most_batches_at_once="max_batches_at_once")
_rename(Trainer, feed="loader")
for _owner, _old, _new in (
    (EncoderOwner, "judge", "policy_and_value"),
    (Simulator, "foresee", "predict_states"),
    (StochasticActor, "is_simple", "acts_in_numpy"),
):
    setattr(_owner, _old, alias(_new))

for _policy in (
    ActionValues,
    DeterministicActor,
    Exploring,
    MuZeroPolicy,
    Planner,
    RandomPolicy,
    SavedPolicy,
    StochasticActor,
):
    _rename_keywords(_policy, "act", seen="timestep")
_rename_keywords(Selector, "observe", arrival="inserted")
_rename_keywords(Simulator, "drift", store="buffer")
_rename_keywords(Inputs, "shifted", most="max_shift")
_rename_keywords(ImageEncoder, "shifted", most="max_shift")


def _update_of(trainer: Trainer) -> Any:
    """`Job.update(batch, clock, variant)`, through which every update went."""
    return partial(trainer.accelerator.run, trainer.learner.update)


def _replace_update(trainer: Any, update: Any) -> None:
    trainer.accelerator = copy.copy(trainer.accelerator)
    trainer.accelerator.run = lambda _, *arguments: update(*arguments)


Trainer.update = property(_update_of, _replace_update)  # type: ignore[attr-defined]
