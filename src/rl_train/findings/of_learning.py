"""Faults of a learner, and how its run ended. Each rule is named for its code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_train.core.protocols import Array
from rl_train.findings.evidence import CLEARLY, MIN_EPISODES, Evidence, Learning
from rl_train.findings.of_task import EARLY
from rl_train.findings.tallies import Sample
from rl_train.system.text import figure

MIN_READINGS = 3  # a young learner passes through bad states, and leaves them
VALUE_MARGIN = 3.0  # widths of the range
SATURATED = 0.95  # of an action's entries
SOLVED = 0.95  # a success rate
MIN_EVALUATED = 5  # episodes, before one evaluation is set against another


def never_updated(e: Evidence, run: Learning) -> str | None:
    if not run.is_complete or run.updates != 0:
        return None
    return (
        f"All {run.budget:,} steps went by before the first update. Raise steps, or lower "
        "algo.learning_starts."
    )


def values_diverged(e: Evidence, run: Learning) -> str | None:
    values, (lowest, highest) = run.readings["value"][-MIN_READINGS:], run.value_range
    beyond = np.maximum(values - highest, lowest - values)
    if len(values) < MIN_READINGS or not (beyond > VALUE_MARGIN * (highest - lowest)).all():
        return None
    low, high = e.seen.rewards
    return (
        f"The critic's mean value is {figure(values[-1])}, and rewards from {figure(low)} to "
        f"{figure(high)} allow about {figure(lowest)} to {figure(highest)}. Lower algo.lr, "
        "algo.gamma or algo.updates_per_step."
    )


def actions_saturated(e: Evidence, run: Learning) -> str | None:
    shares = _while_stuck(e, run, "saturation")
    if shares is None or not (shares >= SATURATED).all():
        return None
    return (
        f"{shares[-1]:.0%} of the policy's action entries sit at a bound, where they have no "
        "gradient, and the return is not rising. Lower algo.lr. If the task needs more force, "
        "widen its action space."
    )


def entropy_collapsed(e: Evidence, run: Learning) -> str | None:
    entropies = _while_stuck(e, run, "entropy")
    if entropies is None or not (entropies < run.entropy_floor).all():
        return None
    return (
        f"The policy's entropy is down to {figure(entropies[-1])}, so it has stopped exploring, "
        "and the return is not rising. Lower algo.lr, or raise the weight or target of entropy."
    )


def _while_stuck(e: Evidence, run: Learning, column: str) -> Array | None:
    """The later half of the readings, unless the policy is good: then it may well be extreme."""
    readings = run.readings[column][run.readings["updates"] > 0]
    if len(readings) < MIN_READINGS or not e.has_tried(EARLY) or e.is_learning or e.idle is None:
        return None
    late = e.seen.between("return", 0.5, 1)
    # A learner that follows another signal may be making progress which the return does not show.
    if run.has_other_signal or late.size < MIN_EPISODES or late.exceeds(e.idle, 2):
        return None
    return readings[-max(len(readings) // 2, MIN_READINGS) :]


def no_better_than_idle(e: Evidence, run: Learning) -> str | None:
    idle, episodes, result = e.idle, e.baseline.idle, run.evaluation
    if not (run.is_complete and run.updates and result) or idle is None or episodes is None:
        return None
    if (result["success_rate"] or 0) > np.nan_to_num(episodes["success"]).mean() + 0.2:
        return None
    final, late = _returns(result), e.seen.between("return", 0.8, 1)
    # Training has more episodes than an evaluation or the baseline, which luck can decide.
    has_risen = late.exceeds(e.seen.between("return", 0, 0.2), 2)
    if late.exceeds(idle, 0 if has_risen or final.size < MIN_EPISODES else 1.5):
        return None
    if min(final.size, idle.size) < MIN_EPISODES:  # too few to show their own spread
        idle = idle._replace(std=max(idle.std, np.nan_to_num(late.std)))
    lead, error = final.mean - idle.mean, final.error(idle)
    # A run that has learned something gets the benefit of the doubt.
    is_level = lead + 2 * error <= 0.05 * e.gain if e.is_learning else not final.exceeds(idle, 1.5)
    if not is_level or still_improving(e, run):
        return None
    return (
        f"The final policy returns {figure(final.mean)}, and an idle one {figure(idle.mean)}. "
        "Check that the reward pays more for progress than it charges for effort, and that the "
        "observation shows what the reward depends on. Then try more steps."
    )


def fell_from_best(e: Evidence, run: Learning) -> str | None:
    if not (run.resume and run.evaluation and run.best) or "cost_limit" in run.best:
        return None
    final, best = _returns(run.evaluation), _returns(run.best)
    first = Sample.of(e.seen.episodes["return"][:MIN_EVALUATED]).mean
    start = float(np.fmin(first, e.idle.mean if e.idle else first))
    has_lost_most = best.mean - final.mean > (best.mean - start) / 2 > 0
    # The best of many evaluations is a lucky one.
    if final.size < MIN_EVALUATED or not has_lost_most or not best.exceeds(final, CLEARLY + 1):
        return None
    return (
        f"The final policy returns {figure(final.mean)}, and the run's best {figure(best.mean)}, "
        f"from {figure(start)} untrained. Use best.safetensors. For a steadier run, lower algo.lr."
    )


def still_improving(e: Evidence, run: Learning) -> str | None:
    if not (run.resume and run.updates and run.evaluation and e.is_learning):
        return None
    if (run.evaluation["success_rate"] or 0) >= SOLVED:
        return None
    for column, name, sign in ("return", "training return", 1), ("distance", "goal distance", -1):
        first, before, last = (e.seen.between(column, at, at + 0.2) for at in (0, 0.6, 0.8))
        rise, whole = sign * (last.mean - before.mean), sign * (last.mean - first.mean)
        is_clear = min(before.size, last.size) >= MIN_EPISODES and rise > 1.5 * last.error(before)
        if is_clear and rise > 0.1 * whole > 0:
            return (
                f"The {name} went from {figure(before.mean)} to {figure(last.mean)} between the "
                f"last two fifths of the run. To go on: {run.resume}"
            )
    return None


def _returns(result: Mapping[str, Any]) -> Sample:
    return Sample(result["return_mean"], result["return_std"], result["episodes"])
