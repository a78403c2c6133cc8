"""Wrappers that normalise by running statistics, such as Gymnasium's `NormalizeReward`.

They are known by the attributes that hold those, so their subclasses and kin count too.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rl_train.core.errors import InputError
from rl_train.envs.layers import layers, members_have

OF_OBSERVATIONS, OF_REWARDS = ("obs_rms", "ob_rms"), ("return_rms", "ret_rms")


def refuse_normalised_observations(env: Any) -> None:
    running = [w for w in _holders(env, OF_OBSERVATIONS) if getattr(w, "update_running_mean", True)]
    if running or members_have(env, OF_OBSERVATIONS[0]):
        raise InputError(
            f"The wrapper {type(running[0]).__name__ if running else 'NormalizeObservation'} keeps "
            "running statistics that evaluation and the saved policy would not have. Remove it, "
            "and set algo.inputs.normalise=true, whose statistics are part of the policy."
        )


def refuse_normalised_members(env: Any) -> None:
    if members_have(env, OF_REWARDS[0]):
        raise InputError(
            "NormalizeReward inside each environment of a batch hides the task's own scores. Put "
            "gymnasium.wrappers.vector.NormalizeReward around the batch instead."
        )


class RewardNormalisers:
    """Those of one environment, single or batched. Scores come from beneath them."""

    def __init__(self, env: Any) -> None:
        self.wrappers = _holders(env, OF_REWARDS)
        self._meter: _Meter | None = None
        if self.wrappers:
            beneath = self.wrappers[-1].env
            if not isinstance(beneath.step, _Meter):  # a single instance has several users
                beneath.step = _Meter(beneath.step)
            self._meter = beneath.step

    def forget_rewards(self) -> None:
        """Before a step, since a reset may have taken steps of its own."""
        if self._meter is not None:
            self._meter.total = 0.0

    def own_reward(self, given: Any) -> Any:
        """What the task paid for the step that the wrappers rewarded with `given`."""
        return given if self._meter is None else self._meter.total

    def state(self) -> list[Any]:
        return [np.asarray(getattr(*place)).tolist() for place in self._places()]

    def restore(self, state: Sequence[Any]) -> None:
        for place, value in zip(self._places(), state, strict=True):
            setattr(*place, np.array(value))

    def _places(self) -> list[tuple[Any, str]]:
        places = [(wrapper, "discounted_reward") for wrapper in self.wrappers]
        for moments in (getattr(w, name, None) for w in self.wrappers for name in OF_REWARDS):
            places += [(moments, name) for name in ("mean", "var", "count")]
        return [place for place in places if hasattr(*place)]


class _Meter:
    """Adds up a `step`'s rewards. A wrapper would show in the environment's recorded spec."""

    def __init__(self, step: Callable[[Any], Any]) -> None:
        self.step = step
        self.total: Any = 0.0

    def __call__(self, action: Any) -> Any:
        result = self.step(action)
        self.total = self.total + np.asarray(result[1], float)
        return result


def _holders(env: Any, names: Sequence[str]) -> list[Any]:
    """Outermost first."""
    wrappers = list(layers(env))[:-1]
    return [wrapper for wrapper in wrappers if not vars(wrapper).keys().isdisjoint(names)]
