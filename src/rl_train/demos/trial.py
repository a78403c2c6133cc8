"""Asking the task itself what a file leaves open, by playing the file's actions on it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rl_train.core.protocols import Array, Start
from rl_train.demos.episode import leaves
from rl_train.envs.episode import Outcome
from rl_train.envs.task import Task

EPISODES = 3


def terminates_at(task: Task, actions: Array | None, steps: int) -> bool | None:
    """Whether an episode that ends at this step terminates. None if none was seen to end there."""
    for outcome in _played(task, actions, steps):
        if outcome.is_last and task.spare.episode.length == steps:
            return outcome.terminated
    return None


def terminates_by_chance(task: Task, steps: int) -> bool:
    """Whether random actions terminate an episode within so many steps."""
    return any(outcome.terminated for outcome in _played(task, None, steps))


def extremes(task: Task, key: str, actions: Array | None, steps: int) -> Array:
    """The least and the greatest of each entry of the observation's part of that key."""
    found: Any = []
    for _ in _played(task, actions, steps):
        part = leaves(task.spec.obs.space, task.spare.observation)[key]
        seen = np.array([*found, np.ravel(part)], float)
        found = np.stack([seen.min(0), seen.max(0)])
    return np.asarray(found)


def _played(task: Task, actions: Array | None, steps: int) -> Iterator[Outcome]:
    """A few episodes, each of flat `actions` as far as they go, and then of random ones."""
    with task.first_steps():
        for seed in range(EPISODES):
            plan = task.spec.action.random(np.random.default_rng(seed), steps)
            if actions is not None:
                plan[: len(actions)] = actions[:steps]
            task.spare.reset(Start(seed))
            yield from task.spare.play(plan)
