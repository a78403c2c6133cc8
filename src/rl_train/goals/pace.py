"""Pacing a curriculum by the success of training episodes."""

import numpy as np

from rl_train.core.protocols import Report
from rl_train.core.state import Stateful
from rl_train.goals.config import GoalCurriculumConfig

RECENT_EPISODES = 20
# Steps shrink as the inverse square root of the episodes. Goals are chosen a block ahead, so large
# steps overshoot, and goals swing between the trivial and the hopeless.
SETTLING_EPISODES = 100


class Pace(Stateful):
    """An episode succeeds at any step: exploration noise rarely lets it end on its goal."""

    saved = ("difficulty", "on_curriculum", "on_task", "episodes")

    def __init__(self, config: GoalCurriculumConfig) -> None:
        self.config = config
        self.difficulty = 0.0  # from 0 to 1; each curriculum says what of
        self.on_curriculum: list[bool] = []  # recent successes, by whose goal it was
        self.on_task: list[bool] = []
        self.episodes = 0  # on the curriculum's goals

    def curriculum_episode(self, succeeded: bool, came_close: bool) -> None:
        """A Robbins-Monro step towards the difficulty at which `target_success` come close."""
        self.on_curriculum = [*self.on_curriculum, succeeded][-RECENT_EPISODES:]
        self.episodes += 1
        rate = self.config.pace_rate * (1 + self.episodes / SETTLING_EPISODES) ** -0.5
        step = rate * (came_close - self.config.target_success)
        self.difficulty = min(max(self.difficulty + step, 0.0), 1.0)

    def task_episode(self, succeeded: bool) -> None:
        self.on_task = [*self.on_task, succeeded][-RECENT_EPISODES:]

    @property
    def task_share(self) -> float:
        """Episodes not yet played count as failures, so one lucky success hands little over."""
        success = sum(self.on_task) / RECENT_EPISODES
        return min(self.config.min_task_share + success / self.config.hand_over_success, 1.0)

    def report(self) -> Report:
        recent = {
            "goals/curriculum_success": self.on_curriculum,
            "goals/task_success": self.on_task,
        }
        report = {name: float(np.mean(outcomes)) for name, outcomes in recent.items() if outcomes}
        if self.config.paced:
            report |= {"goals/difficulty": self.difficulty, "goals/task_share": self.task_share}
        return report
