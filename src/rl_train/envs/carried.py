"""What outlasts an episode: an environment's own `state_dict`, and `env.schedule`'s attributes."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from rl_train.core.errors import InputError, did_you_mean
from rl_train.core.state import State
from rl_train.envs.config import EnvConfig
from rl_train.envs.contract import BrokenContract, Described
from rl_train.envs.layers import layers, members_have

STORABLE = "numbers, text and arrays, in lists and in dicts with text for keys"


class Carried:
    """Of a task and its wrappers, single or batched. A state has an entry for each, by class."""

    def __init__(self, env: Any, settings: EnvConfig) -> None:
        self.env, self.settings = env, settings
        self.holders: dict[str, Any] = {}
        for layer in reversed(list(layers(env))):
            if hasattr(type(layer), "state_dict") and hasattr(type(layer), "load_state_dict"):
                name = type(layer).__name__
                while name in self.holders:
                    name += "'"
                self.holders[name] = layer

    def state(self) -> State:
        """A copy."""
        return {
            name: _stored(holder.state_dict(), f"{name}.state_dict()")
            for name, holder in self.holders.items()
        }

    def load(self, state: State) -> None:
        for name, holder in self.holders.items():
            holder.load_state_dict(copy.deepcopy(state[name]))

    def move_to(self, progress: float) -> None:
        for name, ends in self.settings.schedule.items():
            first, last = np.array(ends)
            value = (first * (1 - progress) + last * progress if progress < 1 else last).tolist()
            if (owner := self._owner(name)) is not None:
                is_array = isinstance(getattr(owner, name), np.ndarray)
                setattr(owner, name, np.array(value) if is_array else value)
            elif members_have(self.env, name):
                *_, batch = layers(self.env)
                batch.set_attr(name, [value] * batch.num_envs)

    def require_scheduled(self) -> None:
        for name in self.settings.schedule:
            if self._owner(name) is None and not members_have(self.env, name):
                known = [key for layer in layers(self.env) for key in vars(layer)]
                raise InputError(
                    f"env.schedule.{name}: neither env={self.settings.id} nor a wrapper of it has "
                    f"that attribute.{did_you_mean(name, known)}"
                )

    def _owner(self, name: str) -> Any:
        return next((layer for layer in layers(self.env) if hasattr(layer, name)), None)


def updated(own: State, given: State) -> State:
    """What `given` lacks stays, so another task, or other wrappers, take only what they have."""
    return {
        name: {**old, **new} if isinstance(old, dict) and isinstance(new, dict) else new
        for name, old in own.items()
        for new in [given.get(name, old)]
    }


def without(state: State, keys: Collection[str]) -> State:
    """So that an argument which is given for an evaluation is not undone by the state."""
    return {
        name: {k: v for k, v in own.items() if k not in keys} if isinstance(own, dict) else own
        for name, own in state.items()
    }


def of_first(state: Any, count: int) -> Any:
    """A batch's state, for a batch of one: an array with a row for each environment keeps one."""
    if isinstance(state, dict):
        return {key: of_first(value, count) for key, value in state.items()}
    return state[:1] if getattr(state, "shape", ())[:1] == (count,) else state


def _stored(value: Any, name: str) -> Any:
    """A copy that a file gives back as it was."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _stored(item, f"{name}[{key!r}]") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_stored(item, name) for item in value]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return value.copy()
    if hasattr(value, "detach"):
        return value.detach().cpu().clone()
    if value is None or isinstance(value, int | float | str):
        return value
    found = "a dict with other keys" if isinstance(value, Mapping) else f"a {type(value).__name__}"
    raise BrokenContract(name, Described(found), STORABLE)
