"""Asking the task itself what a file leaves open, by playing the file's actions on it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rl_train.core.protocols import Array, Start
from rl_train.demos.episode import at_path
from rl_train.envs.episode import Outcome
from rl_train.envs.task import Task

EPISODES = 3


def terminates_at(task: Task, actions: Array | None, steps: int) -> bool | None:
    """Whether an episode that ends at this step terminates. None if none was seen to end there."""
    with task.first_steps():
        for seed in range(EPISODES):
            for step, outcome in enumerate(_played(task, actions, steps, seed), 1):
                if step == steps and (outcome.terminated or outcome.truncated):
                    return outcome.terminated
    return None


def terminates_by_chance(task: Task, steps: int) -> bool:
    """Whether random actions terminate an episode within so many steps."""
    with task.first_steps():
        episodes = (_played(task, None, steps, seed) for seed in range(EPISODES))
        return any(outcome.terminated for episode in episodes for outcome in episode)


def extremes(task: Task, at: str, actions: Array | None, steps: int) -> Array:
    """The least and the greatest of each entry of the observation's part at the path `at`."""
    found: Any = []
    with task.first_steps():
        for seed in range(EPISODES):
            for _ in _played(task, actions, steps, seed):
                seen = np.array([*found, np.ravel(at_path(task.spare.observation, at))], float)
                found = np.stack([seen.min(0), seen.max(0)])
    return np.asarray(found)


def _played(task: Task, actions: Array | None, steps: int, seed: int) -> Iterator[Outcome]:
    """Flat `actions` as far as they go, and then random ones."""
    plan = task.spec.action.random(np.random.default_rng(seed), steps)
    if actions is not None:
        plan[: len(actions)] = actions[:steps]
    task.spare.reset(Start(seed))
    for action in plan:
        yield (outcome := task.spare.step(task.spare.nearest_allowed(action)))
        if outcome.terminated or outcome.truncated:
            return
