"""A goal task's own units of length and of reward, so that no setting has to assume any."""

import numpy as np

from rl_train.envs.adapters.packages import goal_holders
from rl_train.envs.goals.objects import by_object, object_gaps
from rl_train.envs.goals.rules import GoalRules
from rl_train.envs.layers import AnyEnv

BISECTIONS = 16
# Of the usual distance from a start to its goal, where nothing tells the radius.
FALLBACK_SHARE = 0.3
# A goal that ends the episode pays once. That is spread over this many steps.
HORIZON = 50


def success_radius(rules: GoalRules, env: AnyEnv) -> float:
    """Of one object: where a sparse reward changes; else as the task states; else a guess."""
    achieved, goals = rules.trial_goals
    desired = achieved.copy()
    by_object(desired, rules.objects)[:, -1] = by_object(goals, rules.objects)[:, -1]
    distances = np.linalg.norm(desired - achieved, axis=-1)
    if rules.reward_range is not None and (far := ~rules.reached(achieved, desired)).any():
        share, step = np.zeros((len(achieved), 1), np.float32), 0.5
        for _ in range(BISECTIONS):
            further = achieved + (share + step) * (desired - achieved)
            share += step * rules.reached(achieved, further)[:, None]
            step /= 2
        if (radius := float(np.median((share[:, 0] * distances)[far]))) > 0:
            return radius
    for owner in goal_holders(env):
        if isinstance(stated := getattr(owner, "distance_threshold", None), float | int):
            return float(stated)
    return FALLBACK_SHARE * goal_distance(rules)


def goal_distance(rules: GoalRules) -> float:
    """The usual distance from a start to its goal, for the object that has furthest to go."""
    return float(np.median(object_gaps(*rules.trial_goals, rules.objects).max(-1)))


def reward_gap(rules: GoalRules, ends: bool = False) -> float:
    """How much more a step is worth at the goal than at a start, if episodes can end or not."""
    if rules.reward_range is not None:
        away, there = rules.reward_range
    else:
        (achieved, desired), infos = rules.trial_goals, rules.trial["info"]
        there, away = (
            float(np.median(rules.reward_rule(achieved, goals, infos)))
            for goals in (achieved, desired)
        )
    gap = max(there - away, 0.0)
    return max(there / HORIZON - away, gap / HORIZON) if ends else gap
