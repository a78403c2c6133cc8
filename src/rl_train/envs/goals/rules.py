"""A goal task's own reward and termination, asked about many goals at once."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Observations
from rl_train.envs.goals.objects import count_objects, states_one_point
from rl_train.envs.layers import AnyEnv, layers

log = logging.getLogger(__name__)

# Far above float32's rounding of a stored goal or reward, and far below any radius of success.
GOAL_TOLERANCE, REWARD_TOLERANCE = 1e-5, 1e-4
SURVEY_SCALES = np.geomspace(0.003, 1, 16)
FAR = 10.0  # times the way to a goal


class _InfoWasRead(Exception):
    pass


class _Tripwire(dict[str, Any]):
    """Stands in for `info` where we have none, so that reading it can never go unnoticed."""

    def _trip(self, *_: Any) -> NoReturn:
        raise _InfoWasRead("it read `info` for some goals, having ignored it for all that we tried")

    __getitem__ = __contains__ = __iter__ = __len__ = get = items = keys = values = _trip


class _Rule:
    """One of the task's `(achieved, desired, info)` functions, batched if a trial allows it."""

    def __init__(
        self, function: Callable[..., Any], obs: Observations, achieved: Array, goals: Array
    ) -> None:
        self.function, self.native = function, obs.native_goals
        self.wrappers: list[Callable[[float], Any]] = []  # applied to each answer, in this order
        self.batched = self.reads_info = False
        try:
            one_by_one = self(achieved, goals, None)
        except _InfoWasRead:
            self.reads_info = True
            return
        self.batched = self._batches_agree(achieved, goals, one_by_one)

    def __call__(self, achieved: Array, goals: Array, infos: Array | None) -> Array:
        if not self.batched:
            return self.row_by_row(achieved, goals, infos)
        return self._wrapped(self._together(achieved, goals))

    def row_by_row(self, achieved: Array, goals: Array, infos: Array | None) -> Array:
        each = infos if infos is not None else [_Tripwire()] * len(goals)
        rows = zip(self.native(achieved), self.native(goals), each, strict=True)
        return self._wrapped(np.array([self.function(*row) for row in rows]).reshape(len(goals)))

    def could_give(self, answer: float, achieved: Array, goal: Array, info: Any) -> bool:
        """Whether it does for some goal that float32 cannot tell from this one."""
        goals = goal[None]
        if np.issubdtype(self.native(goals).dtype, np.floating):
            size = GOAL_TOLERANCE * max(np.abs(goal).max(), np.abs(achieved).max())
            # Several sizes, since a long shift can jump over the reward's peak.
            axes = np.eye(len(goal), dtype=np.float32)
            shifts = np.concatenate([share * size * axes for share in (1, 0.1, 0.02)])
            goals = np.concatenate([goals, goal + shifts, goal - shifts])
        infos = np.full(len(goals), info, object) if self.reads_info else None
        answers = self(np.tile(achieved, (len(goals), 1)), goals, infos).astype(float)
        return bool(close(answer, np.clip(answer, answers.min(), answers.max())))

    def _together(self, achieved: Array, goals: Array) -> Array:
        answers = np.asarray(self.function(self.native(achieved), self.native(goals), _Tripwire()))
        return answers.reshape(1) if len(goals) == 1 else answers

    def _batches_agree(self, achieved: Array, goals: Array, one_by_one: Array) -> bool:
        # Mixed-up axes can pass at one size and fail at another, such as a goal's own.
        order = np.random.default_rng(0).permutation(len(goals))
        try:
            for size in (len(goals), 1, 2, 3, goals.shape[1]):
                for rows in np.resize(order, (min(len(goals) // size, 8), size)):
                    together = self._together(achieved[rows], goals[rows])
                    if together.shape != rows.shape or not close(together, one_by_one[rows]).all():
                        return False
        except Exception:
            return False
        return True

    def _wrapped(self, answers: Array) -> Array:
        for wrapper in self.wrappers:
            levels, places = np.unique(answers, return_inverse=True)
            answers = np.array([wrapper(level) for level in levels.tolist()]).ravel()[places]
        return answers


def close(ours: Any, theirs: Any) -> Array:
    return np.isclose(ours, theirs, REWARD_TOLERANCE, REWARD_TOLERANCE / 10, equal_nan=True)


class GoalRules:
    """Takes and returns flat rows. What it knows of the task it finds by trying a few goals.

    `trial` has a few steps' obs, next_obs, reward, terminated, truncated and info. With
    `keeps_difference`, relabelling adds the step's reward minus compute_reward's.
    """

    def __init__(
        self,
        env: AnyEnv,
        obs: Observations,
        trial: Columns,
        keeps_difference: bool,
        objects: int | None = None,
    ) -> None:
        self.obs, self.trial, self.keeps_difference = obs, trial, keeps_difference
        achieved, desired = trial["next_obs"][:, obs.achieved], trial["next_obs"][:, obs.desired]
        self.trial_goals = achieved, desired
        self.are_points = np.issubdtype(obs.native_goals(desired).dtype, np.floating)
        goals = _survey_goals(achieved, desired, self.are_points)
        repeats = len(goals) // len(achieved)
        self._survey = np.tile(achieved, (repeats, 1)), goals, np.tile(trial["info"], repeats)
        self._warned = False
        try:
            self.reward_rule = _Rule(env.get_wrapper_attr("compute_reward"), obs, *self._survey[:2])
            self._follow_reward_wrappers(env)
            rewards = self._rewards = self.reward_rule(*self._survey)
        except Exception as error:
            raise InputError(
                f"compute_reward(achieved_goal, desired_goal, info) failed: {describe(error)}"
            ) from error
        rule, self.can_end = None, False
        if env.has_wrapper_attr("compute_terminated"):
            with suppress(NotImplementedError):  # inherited from GoalEnv and never written
                rule = _Rule(env.get_wrapper_attr("compute_terminated"), obs, *self._survey[:2])
                self.can_end = bool(rule(*self._survey).any())
        self.termination_rule = rule if self.can_end else None
        self.reads_info = self.reward_rule.reads_info or (rule is not None and rule.reads_info)
        self.objects = self._objects(objects or (1 if states_one_point(env, desired) else None))
        self.has_state, self.is_sparse = False, len(np.unique(rewards)) <= self.objects + 1

        # A sparse task has one reward for each number of objects in place, in its steps too.
        levels = np.unique(np.concatenate([rewards, trial["reward"]]).astype(np.float32))
        self.reward_range: tuple[float, float] | None = None
        may_differ = self.reward_rule.reads_info or keeps_difference
        if 2 <= len(levels) <= self.objects + 1 and not may_differ and self._explains_trial():
            self.reward_range = self._range(levels)
        self._reward_at_goal = float(rewards[: len(achieved)].min())

    def reward(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        return self._ask(self.reward_rule, achieved, goals, infos).astype(np.float32)

    def terminated(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        if self.termination_rule is None:
            return np.zeros(len(goals), bool)
        return self._ask(self.termination_rule, achieved, goals, infos).astype(bool)

    def reached(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        """Where the reward is as high as it is exactly at the goal."""
        return self.reward(achieved, goals, infos) >= np.float32(self._reward_at_goal)

    def step_rewards(self, steps: Columns) -> Array:
        """compute_reward of these steps. If the goal changed, by the goal that fits better."""
        achieved, infos = steps["next_obs"][:, self.obs.achieved], steps.get("info")
        before, after = (steps[name][:, self.obs.desired] for name in ("obs", "next_obs"))
        rewards = self.reward_rule(achieved, before, infos)
        if np.array_equal(before, after):
            return rewards
        others, observed = self.reward_rule(achieved, after, infos), steps["reward"]
        return np.where(np.abs(observed - others) < np.abs(observed - rewards), others, rewards)

    def first_mismatch(self, rule: _Rule, answers: Array, steps: Columns) -> int | None:
        """The first of `steps` for which `rule` cannot give its one of `answers`.

        A step that changes the goal may be rewarded for the old goal or for the new.
        """
        achieved, infos = steps["next_obs"][:, self.obs.achieved], steps.get("info")
        before, after = (steps[name][:, self.obs.desired] for name in ("obs", "next_obs"))
        given = rule(achieved, after, infos)
        rows = np.flatnonzero(~close(answers, given))
        if len(rows) and rule.batched:
            # The trial cannot try every batch, so one that goes wrong here ends batching.
            alone = rule.row_by_row(achieved[rows], after[rows], None)
            rule.batched = bool(close(given[rows], alone).all())
        if len(rows):
            theirs = rule(achieved[rows], before[rows], None if infos is None else infos[rows])
            rows = rows[~close(answers[rows], theirs)]
        for row in rows.tolist():
            info = None if infos is None else infos[row]
            if not any(
                rule.could_give(float(answers[row]), achieved[row], goals[row], info)
                for goals in (before, after)
            ):
                return int(row)
        return None

    def look_for_state(self) -> None:
        """Asks the trial's questions again. Other answers show that more than the goals count."""
        if not close(self.reward_rule(*self._survey), self._rewards).all():
            self.has_state, self.reward_range = True, None

    def _objects(self, stated: int | None) -> int:
        achieved, goals, infos = self._survey
        if stated is not None and goals.shape[1] % stated:
            raise InputError(
                f"env.goal_objects={stated} does not divide a goal of {goals.shape[1]} numbers."
            )
        if stated is not None or not self.are_points:
            return stated or 1

        def is_alike(order: Array) -> bool:
            swapped = self.reward_rule(achieved[:, order], goals[:, order], infos)
            return bool(close(swapped, self._rewards).all())

        return count_objects(self.trial["obs"][:, self.obs.achieved], *self.trial_goals, is_alike)

    def _range(self, levels: Array) -> tuple[float, float]:
        """An object may start in its place, so the lowest reward needs every one moved away."""
        if self.objects > 1:
            achieved, desired = self.trial_goals
            away = achieved + FAR * np.abs(desired - achieved).max()
            levels = np.append(levels, self.reward_rule(achieved, away, None))
        return float(levels.min()), float(levels.max())

    def _follow_reward_wrappers(self, env: AnyEnv) -> None:
        """A RewardWrapper changes the reward of `step`, and leaves compute_reward as it is."""
        wrappers: list[Callable[[float], Any]] = []
        for layer in layers(env):
            if hasattr(layer, "compute_reward"):
                break
            if isinstance(layer, gym.RewardWrapper):
                wrappers.append(layer.reward)
        self.reward_rule.wrappers = wrappers[::-1]
        with suppress(Exception):  # a wrapper may need more than the reward
            if self._explains_trial():
                return
        self.reward_rule.wrappers = []

    def _explains_trial(self) -> bool:
        return self.first_mismatch(self.reward_rule, self.trial["reward"], self.trial) is None

    def _ask(self, rule: _Rule, achieved: Array, goals: Array, infos: Array | None) -> Array:
        if not rule.batched and not self._warned:
            self._warned = True
            reason = "reads `info`" if rule.reads_info else "does not take batches"
            name = getattr(rule.function, "__name__", "The goal function")
            log.warning("%s %s, so it is called row by row, which is slow.", name, reason)
        return rule(achieved, goals, infos)


def _survey_goals(achieved: Array, desired: Array, are_points: bool) -> Array:
    """For each achieved goal in turn: itself, the task's goal, and others, near and far."""
    others = [np.roll(achieved, shift, 0) for shift in range(1, len(achieved))]
    if are_points:
        shares = np.linspace(0, 1, len(achieved))[:, None] ** 3
        others = [achieved + share * (desired - achieved) for share in (shares, *SURVEY_SCALES)]
    return np.concatenate([achieved, desired, *others]).astype(np.float32)
