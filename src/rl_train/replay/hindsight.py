"""Hindsight experience replay (Andrychowicz et al. 2017), applied as batches are sampled."""

from collections.abc import Callable

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns, InsertResult, Transform
from rl_train.core.state import Stateful
from rl_train.envs.goals.objects import by_object
from rl_train.envs.goals.rules import GoalRules
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import side_loaders
from rl_train.replay.config import HerConfig
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.wiring.wiring import Wiring


class Hindsight(Stateful):
    saved = ("rng", "low", "high", "ended_at_goal", "went_on_at_goal")

    def __init__(
        self, buffer: ReplayBuffer, rules: GoalRules, rng: np.random.Generator, config: HerConfig
    ) -> None:
        self.buffer, self.rules, self.rng, self.config = buffer, rules, rng, config
        self.achieved, self.desired = buffer.spec.obs.achieved, buffer.spec.obs.desired
        # The box that starts and goals have spanned.
        self.low = np.full(buffer.spec.obs.size, np.inf, np.float32)[self.desired]
        self.high = -self.low
        # Where compute_terminated is missing or never true, only examples show whether the task
        # ends at the goal.
        self.ended_at_goal = self.went_on_at_goal = False
        # Of new goals: which lie within bounds, and how near one is trivial. Settings come first.
        self.default_filters: Callable[[Array], tuple[Array | bool, float]] | None = None
        self.noise = 0.0  # the config's, in the goals' own units
        self.marks = False  # whether batches get the `leads_to_goal` column

    def observe(self, inserted: InsertResult) -> None:
        rows = inserted.rows.ravel()
        if len(starts := self.buffer.obs(rows[self.buffer["first"][rows]])):
            ends = np.concatenate([starts[:, self.achieved], starts[:, self.desired]])
            self.low = np.minimum(self.low, ends.min(0))
            self.high = np.maximum(self.high, ends.max(0))
        if not (self.rules.can_end or self.went_on_at_goal):
            self._note_endings(self.buffer.gather(rows))

    def _note_endings(self, new: Columns) -> None:
        achieved, goals = new["next_obs"][:, self.achieved], new["obs"][:, self.desired]
        ended = new["terminated"][self.rules.reached(achieved, goals, new.get("info"))]
        self.ended_at_goal |= bool(ended.any())
        self.went_on_at_goal |= not ended.all()

    def __call__(self, batch: Columns) -> Columns:
        return self.by_hindsight(batch)

    def by_hindsight(self, batch: Columns) -> Columns:
        return self.relabel(batch, *self.goals_and_offsets(batch["row"][0], self.buffer))

    def for_buffer(self, buffer: ReplayBuffer) -> Transform:
        """For batches from another buffer, such as the demonstrations'."""
        return lambda batch: self.relabel(batch, *self.goals_and_offsets(batch["row"][0], buffer))

    def relabel(self, batch: Columns, goals: Array, offsets: Array) -> Columns:
        """Offers each window its one of `goals`."""
        c = self.config
        starts = batch["row"][0]
        chosen = self.rng.random(len(starts)) < c.probability
        trivial = c.trivial_distance
        if self.default_filters is not None:
            in_bounds, near = self.default_filters(goals)
            trivial = trivial or near
            chosen &= in_bounds if c.margin is None else True
        if trivial or self.marks:
            far = np.linalg.norm(goals - batch["obs"][0, :, self.achieved], axis=-1) > trivial
        if trivial:
            chosen &= far | (self.rng.random(len(starts)) < c.keep_trivial)
        if (margin := c.margin) is not None:
            chosen &= ((goals >= self.low - margin) & (goals <= self.high + margin)).all(-1)
        if self.marks:
            batch["leads_to_goal"] = np.tile(chosen & far & (offsets >= 0), (len(batch["row"]), 1))
        if self.noise:  # or the networks can tell achieved goals from others, and give those up
            goals = goals + self.noise * self.rng.standard_normal(goals.shape, np.float32)
        if (objects := self.rules.objects) > 1:
            # Multi-criteria HER (Lanier et al. 2019): else one object in place is never rewarded.
            keeps = self.rng.random((len(starts), objects, 1)) >= c.probability
            own, new = (by_object(g, objects) for g in (batch["obs"][0, :, self.desired], goals))
            goals = np.where(keeps, own, new).reshape(goals.shape)
        if chosen.any():
            self._retarget(batch, chosen.nonzero()[0], goals[chosen])
        return batch

    def goals_and_offsets(self, starts: Array, buffer: ReplayBuffer) -> tuple[Array, Array]:
        """For each start, a goal that its episode achieved. At offset 0 it is the start's own."""
        offset = after = buffer.steps_after(starts)
        if self.config.strategy != "final":
            before = buffer.steps_before(starts) if self.config.strategy == "episode" else 0
            offset = self.rng.integers(-before, after + 1)
        return buffer.next_obs(buffer.later(starts, offset))[:, self.achieved], offset

    def _retarget(self, batch: Columns, windows: Array, goals: Array) -> None:
        """Gives whole windows their new goal, and the rewards and endings that it implies."""
        shape = (len(batch["row"]), len(windows))
        achieved = batch["next_obs"][:, windows, self.achieved].reshape(-1, goals.shape[-1])
        infos = batch["info"][:, windows].ravel() if "info" in batch else None
        new_goals = np.tile(goals, (shape[0], 1))

        terminated = batch["terminated"][:, windows].ravel()
        if terminated.any():
            # An ending that was not the old goal's doing, such as a fall, still stands.
            ended = terminated.nonzero()[0]
            old_goals = batch["obs"][:, windows, self.desired].reshape(achieved.shape)[ended]
            their_infos = None if infos is None else infos[ended]
            terminated[ended] = ~self._ends(achieved[ended], old_goals, their_infos)
        terminated |= self._ends(achieved, new_goals, infos)

        rewards = self.rules.reward(achieved, new_goals, infos)
        if self.rules.keeps_difference:
            names = {"obs", "next_obs", "reward", "info"} & batch.keys()
            steps = {name: np.concatenate(batch[name][:, windows]) for name in names}
            rewards += steps["reward"] - self.rules.step_rewards(steps)

        batch["terminated"][:, windows] = terminated.reshape(shape)
        batch["reward"][:, windows] = rewards.reshape(shape)
        batch["obs"][:, windows, self.desired] = goals
        batch["next_obs"][:, windows, self.desired] = goals

    def _ends(self, achieved: Array, goals: Array, infos: Array | None) -> Array:
        if self.ended_at_goal and not self.went_on_at_goal:
            return self.rules.reached(achieved, goals, infos)
        return self.rules.terminated(achieved, goals, infos)


def build(config: HerConfig, run: Wiring) -> None:
    assert run.task.goals is not None
    buffer = run.require(ReplayBuffer)
    add_relabelling(run, Hindsight(buffer, run.task.goals, run.rng("relabel"), config))


def add_relabelling(run: Wiring, hindsight: Hindsight) -> None:
    if hindsight.config.noise:
        hindsight.noise = hindsight.config.noise * run.task.success_radius
    run.provide(Hindsight, hindsight)
    run.require(BatchLoader).add(Stage.RELABEL, run.keep("relabel", hindsight))
    for loader in side_loaders(run).relabelled:
        loader.add(Stage.RELABEL, hindsight.by_hindsight)
    run.hooks.on_insert.append(hindsight.observe)


def mark_hindsight_goals(run: Wiring) -> None:
    """For a learner that clones the actions which led to them. Call it once all is built."""
    hindsight = run.find(Hindsight)
    if hindsight is None:
        raise InputError(
            "algo.hindsight_cloning clones the actions that led to hindsight goals, so it needs "
            "relabel=her or relabel=foresight. Set it to 0, or choose one of those."
        )
    hindsight.marks = True
