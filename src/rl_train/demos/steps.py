"""The steps of a file's checked episodes, as a run's flat arrays."""

from collections.abc import Iterator

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Observations, Spec
from rl_train.demos.episode import MASK, SEEN, flat_actions, nested
from rl_train.demos.reading import Episodes
from rl_train.envs.contract import BrokenContract, ObservationCheck

FLOATS_AT_ONCE = 2**18


def flat_steps(episodes: Episodes) -> Iterator[Columns]:
    """A few whole episodes at a time. A step without `has_next` repeats its observation."""
    lengths, spec = episodes.lengths, episodes.spec
    groups = (np.cumsum(lengths) - lengths) * spec.obs.size // FLOATS_AT_ONCE
    for places in np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(groups)) + 1):
        yield _steps(episodes, places, spec)


def _steps(episodes: Episodes, places: Array, spec: Spec) -> Columns:
    numbers, lengths = episodes.chosen[places], episodes.lengths[places]
    ends = np.cumsum(lengths) - 1
    step = np.arange(lengths.sum()) - np.repeat(ends + 1 - lengths, lengths)
    rows = np.repeat(episodes.ends.stops[numbers] - lengths, lengths) + step
    observations, lasts, actions = episodes.load(places, rows)
    obs = _flat(observations, spec.obs, step)
    next_obs = np.roll(obs, -1, 0)
    next_obs[ends] = obs[ends]
    has_next, terminated = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    has_next[ends], terminated[ends] = episodes.has_last[numbers], episodes.terminated[numbers]
    if (known := has_next[ends]).any():
        lasts = {key: seen[known] for key, seen in lasts.items()}
        next_obs[ends[known]] = _flat(lasts, spec.obs, before=obs[ends[known]])
    steps = {
        "obs": obs,
        "next_obs": next_obs,
        "episode": np.repeat(places, lengths),
        "step": step,
        "has_next": has_next,
        "terminated": terminated,
    }
    if episodes.rewards is not None:
        steps["reward"] = episodes.rewards[rows]
    if actions is not None:
        steps["action"] = flat_actions(actions, spec.action)
        _require_allowed(steps, spec)
    return steps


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
    if not (obs.images or obs.has_history) and all(
        isinstance(part, spaces.Box) for part in obs.parts.values()
    ):
        for key, where in obs.keys.items():
            column = "/".join([SEEN, *map(str, obs.paths[key])])
            flat[:, where] = seen[column].reshape(len(flat), -1)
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
