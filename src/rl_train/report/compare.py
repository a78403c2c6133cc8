"""The numbers of a report. Scores are compared only on one task, at equal steps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rl_train.core.protocols import Array
from rl_train.report import statistics
from rl_train.report.groups import Group, group_runs, split_by_task
from rl_train.report.runs import Run
from rl_train.storage.scores import ENTRIES, may_be_rate

# The best groups of a task are drawn and compared in pairs. More could not be told apart.
LEADERS = 10
DEFAULT_SHARE = 0.9
RANKED_APART = "That makes them different tasks; --mix-tasks ranks them together."


class Curve(NamedTuple):
    """A run's evaluations. The last is the score that is compared."""

    steps: Array
    seconds: Array
    scores: Array


class Standing:
    """How one group had done by a step."""

    def __init__(self, group: Group, metric: str, step: int) -> None:
        self.name, self.runs = group.name, group.runs
        self.stop_at: float | None = group.settings.get("eval.stop_at")
        self.curves = [_curve(run, metric, step) for run in group.runs]
        self.scores = np.array([curve.scores[-1] for curve in self.curves])
        self.iqm = float(statistics.interquartile_mean(self.scores))
        self.interval = statistics.interval(self.scores)
        limit = group.runs[0].summary["eval"].get("cost_limit")
        self.is_over_limit = False
        if limit is not None:
            costs = np.array([_curve(run, "episode_cost", step).scores[-1] for run in group.runs])
            self.is_over_limit = bool(statistics.interquartile_mean(costs) > limit)

    def arrivals(self, threshold: float, axis: str) -> Array:
        """Each run's steps or seconds at its first score that high; infinite if it has none."""
        at = [getattr(curve, axis)[curve.scores >= threshold] for curve in self.curves]
        return np.array([times[0] if len(times) else np.inf for times in at])


@dataclass(frozen=True)
class TaskComparison:
    task: str
    steps: int
    metric: str
    threshold: float
    standings: list[Standing]  # best first

    @property
    def title(self) -> str:
        return f"{self.task} at {self.steps:,} steps"


@dataclass(frozen=True)
class Comparison:
    tasks: list[TaskComparison]
    left_out: list[Run]
    notes: list[str]


def compare(runs: Sequence[Run], threshold: float | None, mix_tasks: bool = False) -> Comparison:
    """With `mix_tasks`, runs of one environment share a table whatever its settings."""
    left_out = [run for run in runs if not run.endings()]
    by_env = defaultdict[str, list[Run]](list)
    for run in runs:
        for ending in run.endings():
            by_env[str(run.summary.get("env"))].append(ending)
    tasks, notes = [], []
    for env in sorted(by_env):
        variants, keys = split_by_task(env, by_env[env])
        if keys:
            treatment = "They are ranked together." if mix_tasks else RANKED_APART
            notes.append(f"Runs of {env} differ in {', '.join(keys)}. {treatment}")
        for task, its_runs in ({env: by_env[env]} if mix_tasks else variants).items():
            groups, dropped = group_runs(its_runs)
            metric = "success_rate" if any(map(_has_success, its_runs)) else "return"
            for step in sorted({group.reach for group in groups}):
                there = [
                    Standing(group, metric, step)
                    for group in groups
                    if step <= group.reach and all(run.has_score_at(step) for run in group.runs)
                ]
                tasks.append(_rank(task, step, metric, there, threshold))
            left_out += dropped
    return Comparison(tasks, left_out, [*notes, *_remarks(runs, tasks)])


def _has_success(run: Run) -> bool:
    """Some tasks mention success only when there is any."""
    rates = [line.get("eval/success_rate") for line in run.evaluations]
    return any(rate is not None for rate in [*rates, run.summary["eval"].get("success_rate")])


def _rank(
    task: str, step: int, metric: str, standings: list[Standing], threshold: float | None
) -> TaskComparison:
    standings.sort(key=lambda one: (one.is_over_limit, -one.iqm))
    if threshold is None:
        threshold = _default_threshold(standings, metric == "success_rate")
    standings.sort(
        key=lambda one: (one.is_over_limit, -one.iqm, np.median(one.arrivals(threshold, "steps")))
    )
    return TaskComparison(task, step, metric, threshold, standings)


def _remarks(runs: Sequence[Run], tasks: list[TaskComparison]) -> Iterator[str]:
    scored_at: dict[Path, int] = {}
    for task in tasks:
        for one in task.standings:
            scored_at |= {run.folder: task.steps for run in one.runs}
            if one.is_over_limit:
                yield f"{one.name} ranks low on {task.title}: it is over its cost limit."
    for run in runs:
        step = scored_at.get(run.folder, np.inf)
        if "earlier_ends" in run.summary and step < run.summary.get("budget", 0):
            yield f"{run.folder} was extended. It is scored at step {step:,}, with its group."


def _default_threshold(best_first: list[Standing], has_success: bool) -> float:
    stops = [one.stop_at for one in best_first if one.stop_at is not None]
    if stops := [stop for stop in stops if (may_be_rate if has_success else np.isfinite)(stop)]:
        return float(min(stops))
    if has_success:
        return DEFAULT_SHARE
    worst = min(curve.scores.min() for one in best_first for curve in one.curves)
    return float(worst + DEFAULT_SHARE * (best_first[0].iqm - worst))


def _curve(run: Run, metric: str, until: int) -> Curve:
    """A score between two evaluations is interpolated."""
    tag = f"eval/{metric}"
    points = {
        line["step"]: (line.get("time/wall_seconds") or 0.0, line.get(tag) or 0.0)
        for line in run.evaluations
    }
    for end in run.ends:
        seconds, _ = points.pop(end["steps"], (end["wall_seconds"], None))
        # Steps may pass the budget, since all environments step together.
        last = min(end["steps"], end.get("budget") or np.inf)
        points[last] = (seconds, end["eval"].get(ENTRIES[tag]) or 0.0)
    steps = sorted(points)
    shown = [*(step for step in steps if step < min(until, last)), min(until, last)]
    columns = zip(*(points[step] for step in steps), strict=True)
    return Curve(np.array(shown, float), *(np.interp(shown, steps, one) for one in columns))
