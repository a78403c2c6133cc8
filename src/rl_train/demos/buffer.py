"""A file's episodes in a replay buffer of their own, so that all replay machinery can read them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns, InsertResult
from rl_train.core.spec import Spec
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import FromFile, checksum, spread, training_count
from rl_train.demos.episode import MASK
from rl_train.demos.opening import read_episodes
from rl_train.demos.reading import Episodes, naming
from rl_train.demos.sizes import Footprint
from rl_train.demos.steps import flat_steps
from rl_train.envs.task import Task
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.packing import Packing
from rl_train.wiring.wiring import Wiring

STORED = ("obs", "next_obs", "action", "reward", "first", "terminated", "truncated")


class DemoBuffer(FromFile):
    """`validation` has a sample of the transitions of the episodes that are held out, if any."""

    def __init__(
        self,
        path: Path,
        task: Task,
        selection: DemosConfig,
        packing: Packing | None,
        held_out: float = 0.0,
    ) -> None:
        self.path, spec = path, task.spec
        with naming(path):
            if selection.every > 1:
                raise InputError("temporal differences need every step; expected demos.every=1")
            if task.goals is not None and task.goals.reads_info:
                raise InputError("this task's compute_reward reads `info`, which no file holds")
            episodes = read_episodes(path, spec, selection, {"action", "reward"}, task, Footprint())
            self.has_order, left_out, held = episodes.ends.has_order, [], []
            count = training_count(len(episodes.lengths), episodes.validated, held_out)
            trained, row = int(episodes.lengths[:count].sum()), 0
            sample = spread(trained, int(episodes.lengths.sum()), spec.obs.size)
            self.buffer = ReplayBuffer(spec, 1, trained, packing)
            for steps in flat_steps(episodes):
                steps["reward"] = _rewards(steps, task).astype(np.float32)
                kept = steps["terminated"] | (steps["has_next"] & _mask(steps, episodes, spec))
                left_out.append(steps["reward"][~kept])
                rows, row = row + np.arange(len(kept)), row + len(kept)
                if (sampled := kept & np.isin(rows, sample)).any():
                    held.append({name: steps[name][sampled] for name in steps})
                kept &= rows < trained
                if kept.any():
                    self.buffer.add(_rollout({name: steps[name][kept] for name in steps}))
            if not len(self.buffer):
                raise InputError("no steps are left to learn from")
            _require_payoffs(self.buffer["reward"][: len(self.buffer)], np.concatenate(left_out))
        self.checksum = [checksum(column) for column in self.buffer.columns.values()]
        self.validation = held and {
            name: np.concatenate([p[name] for p in held]) for name in held[0]
        }

    def check_against(self, run: Wiring) -> None:
        """Once all of the run's parts are built."""
        if "relabel" in run.checkpointed and not self.has_order:
            raise InputError(
                f"Cannot use {self.path}: its steps are shuffled, and hindsight needs episodes in "
                "order. Set relabel=none."
            )

    def insertions(self) -> Iterator[InsertResult]:
        """Each episode, as if a round had just collected it."""
        for first in np.flatnonzero(self.buffer["first"]):
            rows = np.arange(first, first + self.buffer["length"][first])
            yield InsertResult(rows[:, None], [rows], evicted=rows[:0])


def _rollout(steps: Columns) -> Columns:
    is_last = np.diff(steps["episode"], append=-1) != 0
    steps = {**steps, "first": steps["step"] == 0, "truncated": is_last & ~steps["terminated"]}
    return {name: steps[name][:, None] for name in STORED}


def _mask(steps: Columns, episodes: Episodes, spec: Spec) -> Array:
    """Fills in the masks that a file lacks. Returns whether each step's next mask is known.

    Only the demonstrated action is known to be allowed, so only its value may be bootstrapped.
    """
    obs, goes_on = spec.obs, np.diff(steps["episode"], append=-1) == 0
    if not obs.mask_size or obs.observed_mask is not None or MASK in episodes.lasts:
        return np.ones_like(goes_on)
    episodes.ends.require_order("a task with masks, without `next_action_masks`,")
    if MASK not in episodes.observations:
        masks = steps["obs"][:, obs.mask]
        masks[:] = 0
        np.put_along_axis(masks, steps["action"] + spec.action.offsets, 1, -1)
        steps["next_obs"][goes_on, obs.mask] = masks[np.flatnonzero(goes_on) + 1]
    return np.asarray(goes_on)


def _rewards(steps: Columns, task: Task) -> Array:
    rules, layout, given = task.goals, task.spec.obs, steps.get("reward")
    if rules is not None and not (rules.keeps_difference or rules.has_state):
        achieved, goals = steps["next_obs"][:, layout.achieved], steps["obs"][:, layout.desired]
        rewards = rules.reward(achieved, goals)
        if (unseen := steps["terminated"] & ~steps["has_next"]).any():
            if given is None:
                raise InputError(
                    "an episode that terminates has neither its last observation nor `rewards`; "
                    "expected one of them"
                )
            rewards[unseen] = given[unseen]
    elif given is not None:
        rewards = given
    else:
        raise InputError(
            f"`rewards` is missing, and those of env={task.settings.name} cannot be recomputed. "
            "Record it again, or use algo=bc, which needs none"
        )
    return rewards.clip(-1, 1) if task.settings.clip_rewards else rewards


def _require_payoffs(kept: Array, left_out: Array) -> None:
    """A last step with nothing to bootstrap from is left out, which must not lose the task."""
    low, high = float(kept.min()), float(kept.max())
    if ((left_out < 2 * low - high) | (left_out > 2 * high - low)).sum() > 1:
        raise InputError(
            "`rewards` pays most at the last steps of episodes that do not terminate; expected "
            "`next_observations` (with masks, `next_action_masks`) to learn from those"
        )
