"""Comparing what a goal task's `step` returned with what the run assumes of such a step."""

import logging
from typing import NamedTuple

import numpy as np

from rl_train.core.errors import RunError
from rl_train.core.protocols import Columns
from rl_train.envs.goals.rules import GoalRules, close

log = logging.getLogger(__name__)


class Reliance(NamedTuple):
    """The options of a run that depend on each of the task's rules, as a user would type them."""

    reward: list[str]
    termination: list[str]
    model_based: list[str]  # for which no stored step says how an episode ended
    clips: bool  # value targets, to the reward's range


class GoalCheck:
    def __init__(self, rules: GoalRules, reliance: Reliance, stops: bool) -> None:
        self.rules, self.reliance, self.stops = rules, reliance, stops
        self.warned = False

    def __call__(self, steps: Columns) -> None:
        if self.warned:
            return
        if problem := self._reward(steps) or self._termination(steps) or self._range(steps):
            if self.stops:
                raise RunError(f"{problem} To train regardless, set env.on_mismatch=warn.")
            self.warned = True
            log.warning("%s", problem)

    def _reward(self, steps: Columns) -> str | None:
        rule, rewards = self.rules.reward_rule, steps["reward"]
        if not self.reliance.reward:
            return None
        if (row := self.rules.first_mismatch(rule, rewards, steps)) is None:
            return None
        computed = self.rules.step_rewards(steps)[row]
        remedy = f"or train with {self._without(self.reliance.reward)}."
        if not self.reliance.model_based:
            remedy = (
                "reading `info` if it needs more; or set env.on_mismatch=keep if the difference "
                f"does not depend on the goal; {remedy}"
            )
        return (
            f"The environment's step gave reward {rewards[row]:.6g} where its compute_reward gives "
            f"{computed:.6g}, so {' and '.join(self.reliance.reward)} would learn from wrong "
            f"rewards. Make compute_reward give step's reward, {remedy}"
        )

    def _termination(self, steps: Columns) -> str | None:
        rule, ended = self.rules.termination_rule, steps["terminated"]
        if self.reliance.model_based and rule is None and ended.any():
            achieved = steps["next_obs"][ended][:, self.rules.obs.achieved]
            at_goal = self.rules.reached(achieved, steps["obs"][ended][:, self.rules.obs.desired])
            if steps["reward"][ended][at_goal].any():  # a reward of 0 can go on harmlessly
                return (
                    "An episode terminated at its goal, where the model rollouts of "
                    f"{' and '.join(self.reliance.model_based)} would go on being rewarded. Give "
                    "the environment a compute_terminated that says so."
                )
        if rule is None or not self.reliance.termination:
            return None
        # An ending for another reason, such as a fall, is kept for every goal, and so is right.
        going = ~(ended | steps["truncated"])
        rest = {name: column[going] for name, column in steps.items()}
        if not going.any() or self.rules.first_mismatch(rule, ended[going], rest) is None:
            return None
        return (
            "The environment's step gave terminated=False where its compute_terminated gives True, "
            f"so {' and '.join(self.reliance.termination)} would learn from wrong endings. Make "
            f"the two agree, or train with {self._without(self.reliance.termination)}."
        )

    def _range(self, steps: Columns) -> str | None:
        if not self.reliance.clips or self.rules.reward_range is None:
            return None
        rewards, (low, high) = steps["reward"], self.rules.reward_range
        if (within := close(rewards, np.clip(rewards, low, high))).all():
            return None
        return (
            f"The environment's step gave reward {rewards[within.argmin()]:.6g} where its "
            f"compute_reward gave only {low:g} and {high:g}, to whose range value targets are "
            "clipped. Set algo.clip_to_task=false."
        )

    def _without(self, options: list[str]) -> str:
        off = [f"{option.partition('=')[0]}=none" for option in options]
        return " ".join(off + ["algo.clip_to_task=false"] * self.reliance.clips)
