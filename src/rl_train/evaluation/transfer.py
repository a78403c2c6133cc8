"""Taking a policy that was trained with `env=none` to a task."""

from typing import Any

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Actions, History, Observations, Spec
from rl_train.demos import checks
from rl_train.demos.entries import UNNAMED, Entry, called, fits, joined, match, mismatch, stated
from rl_train.demos.episode import flat_actions
from rl_train.envs.config import EnvConfig
from rl_train.envs.layers import AnyEnv
from rl_train.nets.policy import SavedPolicy


class Transferred(SavedPolicy):
    """Has the task's spaces. Actions keep their units, and are clipped to the task's bounds."""

    kind = "transferred"

    def __init__(self, policy: SavedPolicy, env: AnyEnv, settings: EnvConfig) -> None:
        pixels, sizes = policy.spec.pixels, {i.shape[1:] for i in policy.spec.obs.images.values()}
        pixels = pixels.model_copy(update={"size": sizes.pop()}) if len(sizes) == 1 else pixels
        history = History(policy.spec.history.length, "all")
        super().__init__(Spec(env.observation_space, env.action_space, pixels, history=history))
        self.policy, self.is_deterministic = policy, policy.is_deterministic
        try:
            require_actions_within(policy.spec.action, self.spec.action)
            self.columns = matched_columns(policy.spec.obs, self.spec.obs, settings)
        except InputError as error:
            raise InputError(f"The policy does not fit this task: {error}.") from error

    def initial(self, count: int) -> Columns:
        return self.policy.initial(count)

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        timestep = timestep._replace(obs=timestep.obs.take(self.columns, 1))
        output = self.policy.act(timestep, carry, explore)
        native = np.array([self.policy.spec.action.native(one) for one in output.action])
        return output._replace(action=flat_actions(native, self.spec.action))


def matched_columns(policy: Observations, task: Observations, settings: EnvConfig) -> Array:
    """Where the task's flat observation holds each number of the policy's."""
    (ours, our_keys), (theirs, their_keys) = _entries(task), _entries(policy)
    given: dict[str, Any] = {
        name: [called(one, theirs) for one in names]
        for name, names in stated(settings.demo_keys).items()
    }
    # The policy's entries may already be those that the setting makes.
    given = {name: names for name, names in given.items() if name in ours and all(names)}
    found, columns = match(ours, theirs, given), np.full(policy.size, -1)
    for name, sources in found.items():
        if not fits(ours[name], entry := joined(sources, theirs)):
            raise mismatch(name, ours, theirs, "the policy")
        if entry.is_image and (entry.shape, policy.stack) != (ours[name].shape, task.stack):
            raise InputError(
                f"{name} gives {task.stack} frames of {ours[name].shape}, and the policy takes "
                f"{policy.stack} of {entry.shape}. Set env.pixels as it was for the policy"
            )
        places, here = np.r_[tuple(their_keys[one] for one in sources)], np.r_[our_keys[name]]
        for back in range(task.stack if entry.is_image else 1):
            columns[places - back * policy.frame_size] = here - back * task.frame_size
        if len(older := policy.earlier(places)) != len(task.earlier(here)):
            raise InputError(
                f"the policy has another history of {name}. It had "
                f"algo.inputs.history={policy.history.length}, and a goal has none"
            )
        columns[older] = task.earlier(here)
    if (columns < 0).any():
        unmatched = (name for name in ours if name not in found)
        raise mismatch(next(unmatched, next(iter(ours))), ours, theirs, "the policy")
    return columns


def require_actions_within(policy: Actions, task: Actions) -> None:
    """Bounds may differ, since a dataset shows only those that it reached. Units may not."""
    is_within = (policy.continuous, policy.size) == (task.continuous, task.size)
    if is_within and not task.continuous:
        stops = policy.start + policy.choices, task.start + task.choices
        is_within = bool(((policy.start >= task.start) & (stops[0] <= stops[1])).all())
    elif is_within and policy.bounded:
        space: Any = task.space
        bounds = np.reshape([policy.low, policy.high], (2, *space.shape))
        is_within = checks.furthest(bounds, space) <= checks.FAR
    if not is_within:
        raise InputError(f"the policy acts in {policy.space}, and the task in {task.space}")


def _entries(obs: Observations) -> tuple[dict[str, Entry], dict[str, slice]]:
    entries, places = {}, {}
    for key, where in obs.keys.items():
        name, image = key.replace(".", "/") or UNNAMED, obs.images.get(key)
        entries[name] = Entry(image.shape, True) if image else Entry((where.stop - where.start,))
        places[name] = where
    return entries, places
