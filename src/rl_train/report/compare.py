"""The numbers of a report. Scores are compared only on one task, at equal steps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.report import statistics
from rl_train.report.groups import Group, group_runs, split_by_task
from rl_train.report.metric import Metric, find_metric
from rl_train.report.runs import Run, was_played
from rl_train.storage.scores import may_be_rate

# The best groups of a task are drawn and compared in pairs. More could not be told apart.
LEADERS = 10
DEFAULT_SHARE = 0.9
IDLE_MARGIN, ROUNDING = 0.01, 1e-9  # a share of its score, and an amount
RANKED_APART = "That makes them different tasks; --mix-tasks ranks them together."


class Curve(NamedTuple):
    """A run's evaluations. The last is the score that is compared."""

    steps: Array
    seconds: Array
    scores: Array


class Standing:
    """How one group had done by a step."""

    def __init__(self, group: Group, metric: Metric, step: int) -> None:
        self.name, self.runs, self.sign = group.name, group.runs, metric.sign
        self.stop_at: float | None = group.settings.get("eval.stop_at")
        self.curves = [_curve(run, metric, step) for run in group.runs]
        self.scores = np.array([curve.scores[-1] for curve in self.curves])
        self.iqm = float(statistics.interquartile_mean(self.scores))
        self.interval = statistics.interval(self.scores)
        limit = group.runs[0].summary["eval"].get("cost_limit")
        self.is_over_limit = False
        if limit is not None:
            costs = [_curve(run, Metric("eval/episode_cost"), step).scores[-1] for run in self.runs]
            self.is_over_limit = bool(statistics.interquartile_mean(np.array(costs)) > limit)

    @property
    def merits(self) -> Array:
        """The scores, turned so that more is better."""
        return self.sign * self.scores

    def arrivals(self, threshold: float, axis: str) -> Array:
        """Each run's steps or seconds at its first score that good; infinite if it has none."""
        at = [
            getattr(curve, axis)[self.sign * (curve.scores - threshold) >= 0]
            for curve in self.curves
        ]
        return np.array([times[0] if len(times) else np.inf for times in at])


@dataclass(frozen=True)
class TaskComparison:
    task: str
    steps: int
    metric: Metric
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
    with_findings: list[Run]


def compare(
    runs: Sequence[Run],
    threshold: float | None,
    mix_tasks: bool = False,
    metric_name: str | None = None,
    minimise: bool = False,
    at: int | None = None,
) -> Comparison:
    """With `mix_tasks`, runs of one environment share a table whatever its settings."""
    left_out, sign = [run for run in runs if not run.endings()], -1 if minimise else 1
    scored = [run for run in runs if run.endings()]
    chosen = find_metric(metric_name, sign, scored) if metric_name else None
    by_env = defaultdict[str, list[Run]](list)
    for run in scored:
        if chosen and not chosen.is_in(run):
            left_out.append(Run(run.folder, "unmeasured", f"it has not logged {chosen.tag}"))
            continue
        if not (chosen or was_played(run.summary)):
            note = "env=none has no return: pass --metric validation_loss --minimise"
            left_out.append(Run(run.folder, "unmeasured", note))
            continue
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
            usual = "success_rate" if any(map(_has_success, its_runs)) else "return"
            metric = chosen or Metric(f"eval/{usual}", sign)
            shown: set[Path] = set()
            for step in [at] if at else sorted({group.reach for group in groups}):
                there = [Standing(g, metric, step) for g in groups if _has_scores(g, metric, step)]
                shown |= {run.folder for one in there for run in one.runs}
                tasks += [_rank(task, step, metric, there, threshold)] if there else []
            for group in groups:
                note = f"its group has no {metric.tag} at step {at or group.reach:,}"
                missing = {run.folder for run in group.runs} - shown
                left_out += [Run(folder, "unmeasured", note) for folder in sorted(missing)]
                shown |= missing
            left_out += dropped
    if at and by_env and not tasks:
        firsts, lasts = zip(*(run.span for runs in by_env.values() for run in runs), strict=True)
        raise InputError(
            f"--at {at}: no group has a score there. The runs were evaluated between steps "
            f"{min(firsts):,} and {max(lasts):,}."
        )
    notes += [] if at else _extensions(runs, tasks)
    notes += [
        f"{one.name} ranks low on {task.title}: it is over its cost limit."
        for task in tasks
        for one in task.standings
        if one.is_over_limit
    ]
    return Comparison(tasks, left_out, notes, [run for run in runs if run.findings])


def _has_scores(group: Group, metric: Metric, step: int) -> bool:
    firsts = (min(metric.points(run), default=np.inf) for run in group.runs)
    return max(firsts) <= step <= group.reach


def _has_success(run: Run) -> bool:
    """Some tasks mention success only when there is any."""
    rates = [line.get("eval/success_rate") for line in run.evaluations]
    return any(rate is not None for rate in [*rates, run.summary["eval"].get("success_rate")])


def _rank(
    task: str, step: int, metric: Metric, standings: list[Standing], threshold: float | None
) -> TaskComparison:
    def place(one: Standing) -> tuple[bool, float]:
        return one.is_over_limit, -metric.sign * one.iqm

    standings.sort(key=place)
    if threshold is None:
        threshold = _default_threshold(standings, metric)
    standings.sort(key=lambda one: (place(one), np.median(one.arrivals(threshold, "steps"))))
    return TaskComparison(task, step, metric, threshold, standings)


def _extensions(runs: Sequence[Run], tasks: list[TaskComparison]) -> Iterator[str]:
    scored_at = {run.folder: t.steps for t in tasks for one in t.standings for run in one.runs}
    for run in runs:
        step = scored_at.get(run.folder, np.inf)
        if "earlier_ends" in run.summary and step < run.summary.get("budget", 0):
            yield f"{run.folder} was extended. It is scored at step {step:,}, with its group."


def _default_threshold(best_first: list[Standing], metric: Metric) -> float:
    sign, best = metric.sign, best_first[0].iqm
    worst = sign * min((sign * curve.scores).min() for one in best_first for curve in one.curves)
    if sign < 0 or metric.name not in ("return", "success_rate"):
        return float(worst + DEFAULT_SHARE * (best - worst))
    is_rate = metric.name == "success_rate"
    idle, beyond_idle = _idle_scores([run for one in best_first for run in one.runs], is_rate, best)
    stops = [one.stop_at for one in best_first if one.stop_at is not None]
    stops = [stop for stop in stops if (may_be_rate if is_rate else np.isfinite)(stop)]
    if stops := [stop for stop in stops if stop >= beyond_idle]:
        return float(min(stops))
    start = max(worst, idle)
    usual = DEFAULT_SHARE if is_rate else start + DEFAULT_SHARE * (best - start)
    return float(max(usual, beyond_idle))


def _idle_scores(runs: list[Run], is_rate: bool, best: float) -> tuple[float, float]:
    """An idle policy's mean, and a score that it would not reach in a lucky evaluation."""
    if not (known := [run.summary for run in runs if "idle" in run.summary]):
        return -np.inf, -np.inf
    key = "success_rate" if is_rate else "return_mean"
    means = np.array([summary["idle"].get(key) or 0.0 for summary in known])
    mean = float(means.mean())
    spread = np.mean([summary["idle"]["return_std"] for summary in known]) * (not is_rate)
    episodes = min((summary["eval"] or {}).get("episodes") or 1 for summary in known)
    margin = max(2 * spread / episodes**0.5, IDLE_MARGIN * abs(mean)) or IDLE_MARGIN * abs(best)
    return mean, float(max(mean + margin, means.max() + ROUNDING))


def _curve(run: Run, metric: Metric, until: int) -> Curve:
    """A score between two evaluations is interpolated."""
    points = metric.points(run)
    steps = sorted(points)
    last = min(until, steps[-1])
    shown = [*(step for step in steps if step < last), last]
    columns = zip(*(points[step] for step in steps), strict=True)
    return Curve(np.array(shown, float), *(np.interp(shown, steps, one) for one in columns))
