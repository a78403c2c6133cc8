"""A comparison as records for programs, and as tables of text for people."""

import math
import sys
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rl_train.core.protocols import Array
from rl_train.report.compare import LEADERS, Comparison, Standing, TaskComparison
from rl_train.report.statistics import MIN_SEEDS, improvement, improvement_interval
from rl_train.system.text import printable

Record = dict[str, Any]
REPORT_FORMAT = 1
TOO_FEW = "too few seeds"
LEGEND = (
    "IQM: the interquartile mean of the seeds' scores, with its 95% bootstrap interval; "
    f"an interval needs at least {MIN_SEEDS} seeds. Steps and seconds: the median over seeds, "
    "at the first evaluation that reached the threshold."
)


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def as_json(comparison: Comparison) -> Record:
    tasks = comparison.tasks
    return {
        "format": REPORT_FORMAT,
        "groups": [_group_record(task, one) for task in tasks for one in task.standings],
        "improvement": [record for task in tasks for record in _pair_records(task)],
        "left_out": [
            {"run": str(run.folder), "status": run.status, "note": run.note}
            for run in comparison.left_out
        ],
        "findings": [
            {"run": str(run.folder), "code": code, "message": message}
            for run in comparison.with_findings
            for code, message in run.findings
        ],
        "notes": comparison.notes,
    }


def scores_table(task: TaskComparison) -> TextTable:
    header = ["group", "seeds", "IQM", "interval", "P(beats best)", "reached", "steps", "seconds"]
    rows = [
        [
            record["group"],
            str(record["seeds"]),
            _number(record["iqm"]),
            _span(record),
            f"{record['beats_best']:.2f}" if place else "",
            f"{record['reached']}/{record['seeds']}",
            _number(record["steps_to_threshold"]),
            _number(record["seconds_to_threshold"]),
        ]
        for place, record in enumerate(_group_record(task, one) for one in task.standings)
    ]
    metric = task.metric.label
    return TextTable(f"{task.title}: {metric}, threshold {_number(task.threshold)}", header, rows)


def pairs_table(task: TaskComparison) -> TextTable:
    rows = [
        [record["group"], record["over"], f"{record['probability']:.2f}", _span(record)]
        for record in _pair_records(task)
    ]
    return TextTable("Probability of improvement", ["group", "over", "P", "interval"], rows)


def left_out_table(comparison: Comparison) -> TextTable:
    rows = [[str(run.folder), run.status, run.note] for run in comparison.left_out]
    return TextTable("Runs left out of the comparison", ["run", "status", "note"], rows)


def findings_table(comparison: Comparison) -> TextTable:
    rows = [[str(run.folder), *one] for run in comparison.with_findings for one in run.findings]
    return TextTable("Findings", ["run", "finding", "message"], rows)


def print_tables(comparison: Comparison) -> None:
    on_terminal = sys.stdout.isatty()
    console = Console(force_terminal=on_terminal, width=None if on_terminal else 500)
    of_runs = findings_table(comparison), left_out_table(comparison)
    for text in [*map(scores_table, comparison.tasks), *of_runs]:
        if not text.rows:
            continue
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for name in text.header:
            is_prose = name in ("group", "run", "status", "note", "finding", "message")
            table.add_column(name, justify="left" if is_prose else "right", overflow="fold")
        for row in text.rows:
            table.add_row(*map(_literal, row))
        console.print(_literal(text.title), style="bold")
        console.print(table, "")
    for note in comparison.notes:
        console.print(_literal(note))
    if comparison.tasks:
        console.print(Text(LEGEND), style="dim")


def _literal(text: str) -> Text:
    """Neither Rich's markup nor the terminal's own."""
    return Text(printable(text))


def _group_record(task: TaskComparison, standing: Standing) -> Record:
    steps, seconds = (standing.arrivals(task.threshold, axis) for axis in ("steps", "seconds"))
    return {
        "task": task.task,
        "group": standing.name,
        "metric": task.metric.name,
        "seeds": len(standing.scores),
        "iqm": standing.iqm,
        **_ends(standing.interval),
        "beats_best": improvement(standing.merits, task.standings[0].merits),
        "threshold": task.threshold,
        "reached": int(np.isfinite(steps).sum()),
        "steps_to_threshold": _median(steps),
        "seconds_to_threshold": _median(seconds),
        "steps": task.steps,
        "scores": standing.scores.tolist(),
        "runs": [str(run.folder) for run in standing.runs],
    }


def _pair_records(task: TaskComparison) -> list[Record]:
    return [
        {
            "task": task.task,
            "group": better.name,
            "over": worse.name,
            "probability": improvement(better.merits, worse.merits),
            **_ends(improvement_interval(better.merits, worse.merits)),
            "steps": task.steps,
        }
        for better, worse in combinations(task.standings[:LEADERS], 2)
    ]


def _ends(interval: Array | None) -> Record:
    low, high = (None, None) if interval is None else interval.tolist()
    return {"low": low, "high": high}


def _median(arrivals: Array) -> float | None:
    """None unless more than half of the seeds arrived."""
    median = float(np.median(arrivals))
    return median if math.isfinite(median) else None


def _span(record: Record) -> str:
    if record["low"] is None:
        return TOO_FEW
    return f"{_number(record['low'])} to {_number(record['high'])}"


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
