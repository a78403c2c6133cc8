"""Action masks, as a task offers them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from rl_train.core.protocols import Array
from rl_train.core.spec import MASK_KEY, Actions, Spec
from rl_train.envs.contract import BrokenContract
from rl_train.envs.layers import AnyEnv, layers, members_have

METHOD = "action_masks"


def offered_mask(env: AnyEnv, info: Mapping[str, Any]) -> Any:
    """The one beside the observation, if there is any."""
    if MASK_KEY in info:
        return info[MASK_KEY]
    return _value_of(env.get_wrapper_attr(METHOD)) if env.has_wrapper_attr(METHOD) else None


def with_masks_in_info(vector: VectorEnv[Any, Any, Any]) -> VectorEnv[Any, Any, Any]:
    """If a batched task, a wrapper of it, or each of its environments has the method."""
    holders = (one for one in layers(vector) if hasattr(type(one), METHOD) or METHOD in vars(one))
    if (holder := next(holders, None)) is not None:
        return _MasksInInfo(vector, lambda: _value_of(getattr(holder, METHOD)))
    if members_have(vector, METHOD):
        members: Any = vector.unwrapped
        return _MasksInInfo(vector, lambda: np.fromiter(members.call(METHOD), object))
    return vector


class _MasksInInfo(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], masks: Callable[[], Any]) -> None:
        super().__init__(env)
        self.masks = masks

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        batch, infos = self.env.reset(seed=seed, options=options)
        return batch, {MASK_KEY: self.masks(), **infos}

    def step(self, actions: Any) -> Any:
        *rest, infos = self.env.step(actions)
        return *rest, {MASK_KEY: self.masks(), **infos}


def _value_of(member: Any) -> Any:
    return member() if callable(member) else member


def fill_mask(flat: Array, offered: Any, spec: Spec, is_first: bool, is_last: bool) -> None:
    """Puts `offered` into a flat observation. Some tasks offer none at `reset`."""
    if offered is None and (is_first or spec.obs.observed_mask is not None):
        offered = flat[spec.obs.mask]
    flat[spec.obs.mask] = flat_mask(offered, spec.action, is_last)


def flat_mask(mask: Any, actions: Actions, is_last: bool = False) -> Array:
    """True for each allowed choice. After an episode's last step there may be none, or no mask."""
    size = sum(actions.choices)
    if mask is None and is_last:
        return np.ones(size, bool)
    try:  # a MultiDiscrete's may be a tuple, with one mask for each entry
        is_whole = isinstance(mask, np.ndarray) and mask.dtype != object
        flat = mask.ravel() if is_whole else np.concatenate([np.ravel(part) for part in mask])
    except (TypeError, ValueError):
        flat = np.zeros(0)
    allowed = flat == 1
    if len(flat) != size or not (allowed | (flat == 0)).all():
        raise BrokenContract("action mask", mask, f"{size} values, each true or false")
    if not (is_last or np.logical_or.reduceat(allowed, actions.offsets).all()):
        raise BrokenContract("action mask", mask, "true for at least one action")
    return allowed
