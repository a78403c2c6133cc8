"""A goal task's own reward and termination, asked about many goals at once."""

import logging
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array
from rl_train.core.spec import Observations
from rl_train.envs.make import AnyEnv

log = logging.getLogger(__name__)


class _InfoWasRead(Exception):
    pass


class _Tripwire(dict[str, Any]):
    """Stands in for `info` where we have none, so that reading it can never go unnoticed."""

    def _trip(self, *_: Any) -> NoReturn:
        raise _InfoWasRead("it read `info` for some goals, having ignored it for all that we tried")

    __getitem__ = __contains__ = __iter__ = __len__ = get = items = keys = values = _trip


class _Rule:
    """One of the task's `(achieved, desired, info)` functions, batched if a trial allows it."""

    def __init__(self, function: Callable[..., Any], achieved: Array, goals: Array) -> None:
        self.function = function
        self.batched = self.reads_info = False
        try:
            one_by_one = self(achieved, goals, None)
        except _InfoWasRead:
            self.reads_info = True
            return
        try:
            together = np.asarray(function(achieved, goals, _Tripwire()))
            self.batched = together.shape == one_by_one.shape and np.allclose(together, one_by_one)
        except Exception:
            self.batched = False

    def __call__(self, achieved: Array, goals: Array, infos: Array | None) -> Array:
        if self.batched:
            return np.asarray(self.function(achieved, goals, _Tripwire()))
        each = infos if infos is not None else [_Tripwire()] * len(goals)
        rows = zip(achieved, goals, each, strict=True)
        return np.array([self.function(*row) for row in rows]).reshape(len(goals))


class GoalRules:
    """Takes and returns flat rows. What it knows of the task it finds by trying a few goals."""

    def __init__(
        self, env: AnyEnv, obs: Observations, seen: Array, paid: Array, infos: Array
    ) -> None:
        self.obs = obs
        achieved, desired = seen[:, obs.achieved], seen[:, obs.desired]
        # Pairs at the goal, at the task's own distance from it, and in between.
        nudged = achieved + np.linspace(0, 1, len(seen))[:, None] ** 3 * (desired - achieved)
        self.are_points = np.issubdtype(obs.native_goals(desired).dtype, np.floating)
        goals = np.concatenate([achieved, desired, nudged if self.are_points else achieved[::-1]])
        trial = np.tile(achieved, (3, 1)), goals.astype(np.float32)
        native = obs.native_goals(trial[0]), obs.native_goals(trial[1])
        infos = np.tile(infos, 3)
        try:
            self._reward = _Rule(env.get_wrapper_attr("compute_reward"), *native)
            rewards = self._reward(*native, infos)
        except Exception as error:
            raise InputError(
                f"compute_reward(achieved_goal, desired_goal, info) failed: {describe(error)}"
            ) from error
        self._terminated = _termination_rule(env, native, infos)
        self.states_termination = self._terminated is not None
        self.can_end = self._terminated is not None and self._terminated(*native, infos).any()
        rules = [self._reward, self._terminated]
        self.reads_info = any(rule is not None and rule.reads_info for rule in rules)
        self._warned = False

        # A sparse task pays one amount at the goal and another elsewhere, in its steps too.
        levels = np.unique(np.concatenate([rewards, paid]).astype(np.float32))
        self.reward_range: tuple[float, float] | None = None
        if len(levels) == 2 and not self._reward.reads_info:
            self.reward_range = float(levels[0]), float(levels[1])
        self._reward_at_goal = float(rewards[: len(seen)].min())

    def reward(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        return self._ask(self._reward, achieved, goals, infos).astype(np.float32)

    def terminated(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        if self._terminated is None or not self.can_end:
            return np.zeros(len(goals), bool)
        return self._ask(self._terminated, achieved, goals, infos).astype(bool)

    def reached(self, achieved: Array, goals: Array, infos: Array | None = None) -> Array:
        """Where the task pays as much as it does exactly at the goal."""
        return self.reward(achieved, goals, infos) >= np.float32(self._reward_at_goal)

    def _ask(self, rule: _Rule, achieved: Array, goals: Array, infos: Array | None) -> Array:
        if not rule.batched and not self._warned:
            self._warned = True
            reason = "reads `info`" if rule.reads_info else "does not take batches"
            name = getattr(rule.function, "__name__", "The goal function")
            log.warning("%s %s, so it is called row by row, which is slow.", name, reason)
        return rule(self.obs.native_goals(achieved), self.obs.native_goals(goals), infos)


def _termination_rule(env: AnyEnv, native: tuple[Array, Array], infos: Array) -> _Rule | None:
    if not env.has_wrapper_attr("compute_terminated"):
        return None
    try:
        rule = _Rule(env.get_wrapper_attr("compute_terminated"), *native)
        rule(*native, infos)
    except NotImplementedError:  # inherited from GoalEnv and never written
        return None
    return rule
