"""A file's checked episodes, and their steps as a run's flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Actions, Observations, Spec
from rl_train.demos.episode import nested
from rl_train.envs.contract import BrokenContract, ObservationCheck

FLOATS_AT_ONCE = 2**18
MASK = "action_masks"  # beside the paths of an observation's parts


@dataclass
class Episodes:
    # One row a step:
    observations: Columns  # by path within the space, and MASK if the file has masks
    actions: Array | None
    rewards: Array | None
    # One row an episode:
    stops: Array
    lasts: Columns  # as `observations`, as far as the file has them
    has_last: Array
    terminated: Array

    has_order: bool  # if not, each step stands as an episode
    chosen: Array  # the numbers of the episodes to use

    @property
    def lengths(self) -> Array:
        """Of those chosen."""
        return np.diff(self.stops, prepend=0)[self.chosen]

    def require_order(self, setting: str) -> None:
        if not self.has_order:
            raise InputError(
                f"its steps are shuffled, or their episodes are not marked; {setting} expects "
                "episodes in order"
            )

    def flat(self, spec: Spec) -> Iterator[Columns]:
        """A few whole episodes at a time. A step without `has_next` repeats its observation."""
        lengths = self.lengths
        groups = (np.cumsum(lengths) - lengths) * spec.obs.size // FLOATS_AT_ONCE
        for places in np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(groups)) + 1):
            steps = self._steps(places, lengths[places], spec.obs)
            if "action" in steps:
                steps["action"] = flat_actions(steps["action"], spec.action)
                _require_allowed(steps, spec)
            yield steps

    def _steps(self, places: Array, lengths: Array, layout: Observations) -> Columns:
        numbers, ends = self.chosen[places], np.cumsum(lengths) - 1
        step = np.arange(lengths.sum()) - np.repeat(ends + 1 - lengths, lengths)
        rows = np.repeat(self.stops[numbers] - lengths, lengths) + step
        obs = _flat({at: seen[rows] for at, seen in self.observations.items()}, layout, step)
        next_obs = np.roll(obs, -1, 0)
        next_obs[ends] = obs[ends]
        has_next, terminated = np.ones(len(rows), bool), np.zeros(len(rows), bool)
        has_next[ends], terminated[ends] = self.has_last[numbers], self.terminated[numbers]
        if (known := has_next[ends]).any():
            lasts = {at: seen[numbers[known]] for at, seen in self.lasts.items()}
            next_obs[ends[known]] = _flat(lasts, layout, before=obs[ends[known]])
        given = {"action": self.actions, "reward": self.rewards}
        return {
            "obs": obs,
            "next_obs": next_obs,
            **{name: values[rows] for name, values in given.items() if values is not None},
            "episode": np.repeat(places, lengths),
            "step": step,
            "has_next": has_next,
            "terminated": terminated,
        }


def flat_actions(native: Array, actions: Actions) -> Array:
    native = native.reshape(len(native), actions.size)
    if not actions.continuous:
        return (native - actions.start).astype(np.int64)
    radius = np.where(actions.radius, actions.radius, 1)
    scaled = ((native - actions.centre) / radius).astype(np.float32)
    limit = np.where(np.isfinite(actions.low) & np.isfinite(actions.high), 1, np.inf)
    return np.asarray(scaled.clip(-limit, limit, out=scaled))


def _require_allowed(steps: Columns, spec: Spec) -> None:
    if (masks := spec.obs.allowed(steps["obs"])) is None:
        return
    allowed = np.take_along_axis(masks, steps["action"] + spec.action.offsets, -1).all(-1)
    if not allowed.all():
        row = allowed.argmin()
        raise InputError(
            f"`actions` has one that its mask forbids, at step {steps['step'][row]} of episode "
            f"{steps['episode'][row]}; expected masks that are true for the allowed actions"
        )


def _flat(
    seen: Columns, obs: Observations, step: Array | None = None, before: Array | None = None
) -> Array:
    """Older frames come from the row above unless `step` is 0 there, or else from `before`."""
    masks = seen.pop(MASK, None)
    flat = np.ones((len(next(iter(seen.values()))), obs.size), np.float32)
    if not obs.images and all(isinstance(part, spaces.Box) for part in obs.parts.values()):
        for key, where in obs.keys.items():
            path = "".join(f"/{name}" for name in obs.paths[key])
            flat[:, where] = seen[path].reshape(len(flat), -1)
        if obs.observed_mask is not None:
            flat[:, obs.mask] = flat[:, obs.observed_mask]
    else:
        check = ObservationCheck(obs)
        for row, parts in enumerate(zip(*seen.values(), strict=True)):
            above = flat[row - 1] if step is not None and step[row] else None
            observation = nested(obs.space, dict(zip(seen, parts, strict=True)))
            try:
                flat[row] = check.flatten(observation, above if before is None else before[row])
            except BrokenContract as error:
                raise InputError(f"`observations` would be refused in a step. {error}") from error
    if masks is not None:
        flat[:, obs.mask] = masks
    return flat
