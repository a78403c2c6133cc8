"""What makes one evaluation better than another, and the evaluations that a run has logged."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.core.errors import InputError
from rl_train.storage.folder import METRICS

# An evaluation's entries in summary.json, by their tags in metrics.jsonl.
ENTRIES = {
    "eval/return": "return_mean",
    "eval/success_rate": "success_rate",
    "eval/episode_cost": "cost_mean",
}


class Merit(NamedTuple):
    """Compared in this order, so that a return never meets a success rate."""

    slack: float  # 0 within the cost limit, and negative over it
    success_rate: float  # 0 where none is reported: some tasks mention only successes
    return_mean: float


def merit(result: Mapping[str, Any]) -> Merit:
    if "validation_loss" in result:  # with no simulator. Of equals, the latest is kept
        return Merit(0.0, 0.0, -result["validation_loss"] if result["loss_ranks"] else 0.0)
    limit, cost = result.get("cost_limit", math.inf), result.get("cost_mean") or 0.0
    return Merit(min(limit - cost, 0.0), result.get("success_rate") or 0.0, result["return_mean"])


def may_be_rate(threshold: float) -> bool:
    return 0 <= threshold <= 1


def common_step(spans: Sequence[tuple[float, float]]) -> float:
    """The latest step at which most runs have a score. Each has one from `first` to `last`."""
    lasts = {last for _, last in spans}
    return max(lasts, key=lambda step: (sum(first <= step <= last for first, last in spans), step))


def is_complete(summary: Mapping[str, Any]) -> bool:
    """Whether the run spent its budget or met `eval.stop_at`, and nothing else ended it."""
    is_cut = "stopped_by" in summary or summary.get("pruned")
    return summary.get("status") == "finished" and not is_cut


def logged_evaluations(run_dir: Path) -> list[dict[str, float]]:
    """Lines of metrics.jsonl."""
    lines = []
    with suppress(FileNotFoundError), (run_dir / METRICS).open("rb") as file:
        for number, text in enumerate(file, 1):
            if b'"eval/return"' not in text:  # most lines, and parsing them is the cost
                continue
            try:
                line = json.loads(text)
            except ValueError:  # torn by a kill
                continue
            optional = ["eval/success_rate", "eval/episode_cost", "time/wall_seconds"]
            require_numbers(line, f"{METRICS}, line {number}", ["step", "eval/return"], optional)
            lines.append(line)
    return lines


def as_result(line: Mapping[str, float]) -> dict[str, Any]:
    """A logged evaluation, as summary.json would hold it."""
    return {entry: line.get(tag) for tag, entry in ENTRIES.items()}


def require_numbers(record: Any, where: str, needed: list[str], optional: list[str]) -> None:
    """Every number that a comparison reads passes here, so one bad run cannot spoil the rest."""
    for key in [*needed, *optional]:
        value = record.get(key) if isinstance(record, dict) else None
        if value is None and key in optional:
            continue
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"{where}: `{key}` is missing, or is not a finite number")
