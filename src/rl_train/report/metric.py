"""The logged value that a report ranks by."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.core.errors import InputError, nearest
from rl_train.report.runs import Run, was_played
from rl_train.storage.folder import METRICS
from rl_train.storage.scores import ENTRIES

PREFIXES = ("", "eval/", "eval/info/", "train/", "train/info/")  # that a name may leave out

Points = dict[int, tuple[float, float]]  # by step: the seconds and the value


class Metric(NamedTuple):
    tag: str
    sign: int = 1  # -1 where less is better
    logged: dict[Path, Points] | None = None  # by run. None for a score that summaries hold

    @property
    def name(self) -> str:
        return self.tag.removeprefix("eval/")

    @property
    def label(self) -> str:
        name = self.name if "/" in self.name else self.name.replace("_", " ")
        return name if self.sign > 0 else f"{name} (less is better)"

    def is_in(self, run: Run) -> bool:
        return was_played(run.summary) if self.logged is None else run.folder in self.logged

    def points(self, run: Run) -> Points:
        if self.logged is None:
            points = {
                int(line["step"]): (line.get("time/wall_seconds") or 0.0, line.get(self.tag) or 0.0)
                for line in run.evaluations
            }
        else:
            every = self.logged[run.folder].items()
            points = {step: point for step, point in every if step <= run.summary["steps"]}
        for end in run.ends:
            seconds, value = points.pop(end["steps"], (end["wall_seconds"], None))
            if self.logged is None:
                value = end["eval"].get(ENTRIES[self.tag]) or 0.0
            if value is not None:
                # Steps may pass the budget, since all environments step together.
                points[min(end["steps"], end.get("budget") or end["steps"])] = seconds, value
        return points


def find_metric(name: str, sign: int, runs: Sequence[Run]) -> Metric:
    spellings, known = [prefix + name for prefix in PREFIXES], set[str]()
    logged: dict[str, dict[Path, Points]] = {tag: {} for tag in spellings}
    for run in runs:
        for line in _lines(run):
            known.update(line)
            for tag in spellings:
                if _is_number(line.get(tag)):
                    seconds = line.get("time/wall_seconds", 0.0)
                    point = seconds if _is_number(seconds) else 0.0, line[tag]
                    logged[tag].setdefault(run.folder, {})[line["step"]] = point
    for tag in spellings:
        if logged[tag]:
            return Metric(tag, sign, None if tag == "eval/return" else logged[tag])
    meant = next(filter(None, (nearest(tag, sorted(known), cutoff=0.8) for tag in spellings)), None)
    others = f"Did you mean {meant}?" if meant else f"They have {', '.join(sorted(known))}."
    raise InputError(f"--metric {name}: no finished run has logged it. {others}")


def _lines(run: Run) -> list[dict[str, Any]]:
    lines, after = [], run.summary.get("scored_after", -1)
    with suppress(OSError), (run.folder / METRICS).open("rb") as file:
        for text in file:
            with suppress(KeyError, TypeError, ValueError):  # torn by a kill
                if (line := json.loads(text))["step"] > after:
                    lines.append(line)
    return lines


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
