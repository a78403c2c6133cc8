"""A policy in torch alone, from raw observations to the task's own actions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from rl_train.core.images import BRIGHTEST, Image, parts_of
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Actions, Observations
from rl_train.nets.policy import SavedPolicy

OBSERVATION, REWARD, ACTION, MASK = "observation", "reward", "action", "action_mask"
STATE, NEXT_STATE = "state.", "next_state."
FRAMES, NO_FRAME = "frames", -1.0  # the state that holds a stack's older frames
HISTORY = "history"  # the older values of other entries, and then a 1 once it holds any


class Leaf(NamedTuple):
    """One array of an observation, and so one input of the graph."""

    name: str
    path: tuple[str | int, ...]
    space: spaces.Space[Any]

    def pick(self, observation: Any) -> Array:
        for key in self.path:
            observation = observation[key]
        return np.asarray(observation, self.space.dtype)


def leaves_of(obs: Observations) -> list[Leaf]:
    """In the order of the flat observation. A Dict's inputs are named by its keys."""
    root = () if isinstance(obs.space, spaces.Dict) else (OBSERVATION,)
    leaves = [
        leaf
        for key in obs.keys
        for leaf in _leaves(
            obs.parts[key], ".".join(map(str, (*root, *obs.paths[key]))), obs.paths[key]
        )
    ]
    names = [leaf.name for leaf in leaves]
    taken = (REWARD, ACTION, *_mask_inputs(obs))
    if any(name in taken or name.startswith((STATE, NEXT_STATE)) for name in names):
        return [leaf._replace(name=f"{OBSERVATION}.{leaf.name}") for leaf in leaves]
    return leaves


class Graph(nn.Module):
    """Takes the leaves, any mask, the last reward and the state; gives action and next state."""

    def __init__(self, policy: SavedPolicy) -> None:
        super().__init__()
        self.policy = policy
        self.leaves = leaves_of(policy.spec.obs)
        self.state_keys = list(self.initial(1))
        states = [STATE + key for key in self.state_keys]
        self.masks = _mask_inputs(policy.spec.obs)
        self.input_names = [*(leaf.name for leaf in self.leaves), *self.masks, REWARD, *states]
        self.output_names = [ACTION, *(NEXT_STATE + key for key in self.state_keys)]

    def initial(self, count: int) -> Columns:
        obs = self.policy.spec.obs
        frames = np.full((count, obs.pixels - obs.frame_size), NO_FRAME, np.float32)
        history = np.zeros((count, obs.older.stop - obs.older.start + 1), np.float32)
        return {
            **self.policy.initial(count),
            **({FRAMES: frames} if obs.stack > 1 else {}),
            **({HISTORY: history} if obs.remembered else {}),
        }

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        masks = inputs[len(self.leaves) :][: len(self.masks)]
        reward, *state = inputs[len(self.leaves) + len(masks) :]
        obs, carry = self.policy.spec.obs, dict(zip(self.state_keys, state, strict=True))
        images, raws = list(obs.images.values()), inputs[: len(self.leaves)]
        pieces = [_frame(image, raw) for image, raw in zip(images, raws, strict=False)]
        others = list(zip(self.leaves, raws, strict=True))[len(images) :]
        pieces += [_flat(leaf.space, raw) for leaf, raw in others]
        flat = torch.cat([*pieces, *(mask.float() for mask in masks)], 1)
        if obs.stack > 1:
            older, first = carry.pop(FRAMES), flat[:, : obs.frame_size].repeat(1, obs.stack - 1)
            flat = torch.cat([torch.where(older == NO_FRAME, first, older), flat], 1)
        remembered = {}
        if obs.remembered:
            flat, remembered[HISTORY] = _with_history(obs, flat, carry.pop(HISTORY))
        if obs.observed_mask is not None:
            flat = torch.cat([flat, flat[:, obs.observed_mask]], 1)
        action, carry = self.policy.greedy_step(flat, reward, carry)
        carry = {**carry, **remembered, FRAMES: flat[:, obs.frame_size : obs.pixels]}
        return _native(self.policy.spec.action, action), *(carry[key] for key in self.state_keys)


def _with_history(obs: Observations, flat: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """As `Observations.remember`. Also returns the next state."""
    newest, has_begun = flat.index_select(1, torch.tensor(obs.newest)), state[:, -1:]
    older = torch.where(has_begun > 0, state[:, :-1], newest.repeat(1, obs.history.length - 1))
    state = torch.cat([older[:, len(obs.newest) :], newest, torch.ones_like(has_begun)], 1)
    return torch.cat([flat[:, : obs.older.start], older, flat[:, obs.older.start :]], 1), state


def _mask_inputs(obs: Observations) -> list[str]:
    return [MASK] if obs.mask_size and obs.observed_mask is None else []


def _leaves(space: spaces.Space[Any], name: str, path: tuple[str | int, ...]) -> Iterator[Leaf]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, item in parts_of(space):
            yield from _leaves(item, f"{name}.{key}", (*path, key))
    else:
        yield Leaf(name, path, space)


def _frame(image: Image, raw: Tensor) -> Tensor:
    """As `Image.__call__`, for a batch."""
    frame = raw.float().reshape(-1, *image.raw_shape).permute(0, *(1 + axis for axis in image.axes))
    if not image.is_kept:
        mixing, rows, columns = map(torch.tensor, (image.mixing, image.rows, image.columns))
        mixed = torch.einsum("oc,bchw->bohw", mixing, frame.reshape(-1, *image.frame_shape))
        frame = (rows @ mixed @ columns).round().clamp(0, BRIGHTEST)
    return frame.reshape(-1, image.size)


def _flat(space: spaces.Space[Any], raw: Tensor) -> Tensor:
    """As `gymnasium.spaces.flatten`, for a batch."""
    rows = raw.reshape(-1, int(np.prod(space.shape or ())))
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return rows.float()
    counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
    # One-hot: each output column compares its own entry with its own value.
    entry = np.repeat(np.arange(len(counts)), counts)
    value = np.concatenate([np.arange(n) for n in counts]) + np.ravel(space.start)[entry]
    return (rows.long().index_select(1, torch.tensor(entry)) == torch.tensor(value)).float()


def _native(actions: Actions, flat: Tensor) -> Tensor:
    """As `Actions.native`, for a batch."""
    space = actions.space
    dtype = torch.from_numpy(np.zeros(0, space.dtype)).dtype
    if actions.continuous:
        scaled = torch.tensor(actions.centre) + torch.tensor(actions.radius) * flat.double()
        low, high = (torch.tensor(bound).double() for bound in (actions.low, actions.high))
        native = torch.minimum(torch.maximum(scaled, low), high)
    else:
        native = flat + torch.tensor(actions.start).long()
    return native.to(dtype).reshape(-1, *(space.shape or ()))
