"""What curricula share: a queue of starts, refilled a cycle at a time, and a record of goals."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from rl_train.core.protocols import Array, Curriculum, InsertResult, Report, Start
from rl_train.core.rng import draw_seed
from rl_train.core.state import Stateful
from rl_train.envs.goals.stall import StallLimit
from rl_train.envs.task import Task
from rl_train.goals.config import GoalCurriculumConfig
from rl_train.goals.distances import OverObjects, task_distance
from rl_train.goals.geometry import Geometry
from rl_train.goals.pace import Pace
from rl_train.goals.picture import draw_goals
from rl_train.replay.buffer import ReplayBuffer
from rl_train.wiring.interfaces import GoalField
from rl_train.wiring.wiring import Wiring

CYCLES_DRAWN = 30


class GoalQueue(Stateful):
    saved: ClassVar[Sequence[str]] = ("rng", "waiting", "history", "task_starts", "gap", "pace")

    def __init__(
        self,
        task: Task,
        buffer: ReplayBuffer,
        geometry: Geometry,
        rng: np.random.Generator,
        config: GoalCurriculumConfig,
    ) -> None:
        self.task, self.buffer, self.geometry, self.rng = task, buffer, geometry, rng
        self.achieved, self.desired = task.spec.obs.achieved, task.spec.obs.desired
        self.pace, self.is_paced = Pace(config), config.paced
        self.stall_limit: StallLimit | None = None
        if config.patience and task.horizon:
            patience = math.ceil(config.patience * task.horizon)
            self.stall_limit = StallLimit(patience, float(geometry.radius))
        self.task_distance = OverObjects(task_distance(task), geometry.objects, np.max)
        self.waiting: list[Start] = []
        self.history: list[Array] = []  # the goals of recent cycles
        self.task_starts = np.zeros((0, task.spec.obs.size), np.float32)
        self.gap: float | None = None  # mean distance from the latest goals to the task's

    def join(self, run: Wiring) -> None:
        run.provide(Curriculum, run.keep("goals", self))
        run.hooks.on_insert.append(self.observe)
        run.hooks.reporters.append(self.report)
        # The way round an obstacle leaves the box of starts and goals.
        if self.is_paced and len(self.geometry.obstacles):
            run.provide(GoalField, GoalField(self.geometry.low, self.geometry.high))

    def observe(self, inserted: InsertResult) -> None:
        is_ours = self.buffer["curriculum_goal"]
        for rows in inserted.episodes:
            first_obs, path = self.buffer.obs(rows[:1])[0], self.buffer.achieved_path(rows)
            nearest = self.task_distance.table(path[1:], first_obs[None, self.desired]).min()
            succeeded = bool(nearest <= self.geometry.radius)
            if is_ours[rows[0]]:
                self.pace.curriculum_episode(succeeded, bool(nearest <= self.geometry.tolerance))
            else:
                self.pace.task_episode(succeeded)
            self.observe_episode(first_obs, path)

    def observe_episode(self, first_obs: Array, path: Array) -> None:
        """`path` has the achieved goal before the first step, and after each."""

    def plan(self) -> list[Start]:
        """The next cycle's starts. With none, episodes are left to the task."""
        raise NotImplementedError

    def next_start(self) -> Start | None:
        if self.is_paced and self.rng.random() < self.pace.task_share:
            return Start(draw_seed(self.rng))
        self.waiting = self.waiting or self.plan()
        return Start(*self.waiting.pop(0)) if self.waiting else None

    def record(self, goals: Array, task_starts: Array, gaps: Array) -> None:
        self.history = [*self.history, goals][-CYCLES_DRAWN:]
        self.task_starts = task_starts
        if (reachable := np.isfinite(gaps)).any():
            self.gap = float(gaps[reachable].mean())

    def report(self) -> Report:
        starts, targets = self.task_starts[:, self.achieved], self.task_starts[:, self.desired]
        picture = draw_goals(self.geometry, starts, targets, self.history)
        gap = {} if self.gap is None else {"goals/distance_to_task": self.gap}
        return {"goals/picture": picture, **gap, **self.pace.report()}
