"""Faults of a goal task's geometry. Each rule is named for its code.

A wall that the policy has yet to get round looks much like a goal out of reach, so being far from
the goals is never enough while a run goes on.
"""

import numpy as np

from rl_train.findings.evidence import Evidence
from rl_train.findings.of_task import EARLY
from rl_train.findings.tallies import Reach
from rl_train.system.text import figure

# A policy that has learned nothing touches a cube in few episodes. A probe has only such policies.
RESTING_EPISODES, PROBED_RESTING_EPISODES, RESTING_STEPS = 50, 200, 2_500
NEAR, FAR = 2.0, 20.0  # radii of success
ARMS_LENGTH = 1.0  # metres. A tight tolerance does not make a nearer goal far
MIN_ARRIVALS = 3  # at the very same coordinate, which makes that a limit
MIN_EPISODES = 10


def object_never_moves(e: Evidence) -> str | None:
    seen, reach = e.seen, e.seen.reach
    enough = RESTING_EPISODES if e.run else PROBED_RESTING_EPISODES
    if reach is None or e.goals is None or not e.has_tried(EARLY) or seen.steps < RESTING_STEPS:
        return None
    if seen.episodes.added < enough or _travel(e, reach) > e.goals.radius / 2 or e.is_learning:
        return None
    return (
        f"In {seen.episodes.added:,} episodes, no step moved achieved_goal by more than "
        f"{figure(reach.fastest)}, and success is within {figure(e.goals.radius)}. Check that it "
        "is read afresh at each step, and that the object is free to move and within the robot's "
        "reach. If it is only hard to touch, start the robot beside it, or give demos=."
    )


def goals_out_of_reach(e: Evidence) -> str | None:
    reach, run = e.seen.reach, e.run
    if reach is None or e.goals is None or not e.has_tried(EARLY):
        return None
    if len(e.seen.episodes) < MIN_EPISODES:
        return None
    radius, has_stalled = e.goals.radius, _has_stalled(e)
    advice = "Check the goals' range, units and frame"
    outside = reach.beyond()[reach.beyond() > radius]
    if (
        2 * len(outside) >= len(reach.goals)
        and _is_fenced_in(e, reach)
        and (has_stalled or not run or run.is_complete)
    ):
        high, low = reach.faces.reshape(2, -1) * [[1], [-1]]
        return (
            f"achieved_goal stops at {_point(low)} and {_point(high)}, and {len(outside)} of "
            f"{len(reach.goals)} sampled goals lie outside that box, by {figure(outside.mean())} "
            f"on average. Success is within {figure(radius)}. {advice}. If there is a way out, "
            "goals=mega looks for it."
        )
    has_succeeded = (e.successes == 1).any() and not (run and run.has_curriculum)
    if has_succeeded or (run and run.best and run.best["success_rate"]):
        return None
    gap = reach.gap
    if gap <= NEAR * radius:
        return None
    if not (_is_hopeless(e, reach, radius) or (has_stalled and run and run.is_complete)):
        return None
    return (
        f"None of {e.seen.episodes.added:,} episodes came nearer to a goal than {figure(gap)}, "
        f"and success is within {figure(radius)}. {advice}, and the time limit. If they can be "
        "reached, a curriculum leads there: goals=hgg, or goals=mega round obstacles."
    )


def _is_hopeless(e: Evidence, reach: Reach, radius: float) -> bool:
    if not (_is_agent(e, reach) or (e.run and e.run.has_curriculum)):
        # An object's speed and range say little: it may be untouched, or knocked off its table.
        usual = np.quantile(e.seen.episodes["distance"], 0.1)
        return bool(usual > max(FAR * radius, ARMS_LENGTH)) and not e.is_learning
    covered = float(np.abs(reach.offset) @ reach.sides) / reach.gap  # in the goal's direction
    is_too_slow = _is_agent(e, reach) and reach.gap > _travel(e, reach)
    return reach.gap > FAR * radius and (is_too_slow or (_has_stalled(e) and reach.gap > covered))


def _is_agent(e: Evidence, reach: Reach) -> bool:
    """Whether any action moves the achieved goal, as it would not an object."""
    return reach.moves > e.seen.steps / 4


def _travel(e: Evidence, reach: Reach) -> float:
    """How far the achieved goal would get in an episode, at the top speed that it has shown."""
    return reach.fastest * max(e.horizon or 0, e.seen.episodes["length"].max())


def _is_fenced_in(e: Evidence, reach: Reach) -> bool:
    """Never an object, which may yet be lifted out of its plane."""
    is_limit = (reach.arrivals >= MIN_ARRIVALS).reshape(2, -1).all(0)
    return _is_agent(e, reach) and bool((is_limit | (reach.sides == 0)).all())


def _has_stalled(e: Evidence) -> bool:
    """Whether the later half of the learning has brought it neither nearer nor further afield."""
    if e.run is None:
        return False
    learning = e.run.readings["updates"] > 0
    gap, span = (e.run.readings[column][learning] for column in ("gap", "span"))
    half = len(gap) // 2 - 1
    return half >= 1 and bool(gap[-1] >= 0.95 * gap[half] and span[-1] <= 1.1 * span[half])


def _point(coordinates: np.ndarray) -> str:
    return f"({', '.join(f'{value + 0:.3g}' for value in coordinates)})"
