"""Finding run folders, and reading what a comparison needs from each."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from rl_train.config.overrides import key_of
from rl_train.config.sources import TARGET, settings_class
from rl_train.config.trees import flatten
from rl_train.core.errors import InputError, describe
from rl_train.storage import migrations
from rl_train.storage.folder import SAVED_CONFIG, SUMMARY, holds_run, read_summary
from rl_train.storage.scores import logged_evaluations, require_numbers

# The C parser is ten times faster, but not every PyYAML is built with it.
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
SCORED = ("finished", "stopped")


@dataclass(frozen=True)
class Run:
    folder: Path
    status: str  # summary.json's, or "stopped", "pruned", "repeated" or "unreadable"
    note: str = ""
    summary: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)  # by dotted name
    typed: frozenset[str] = frozenset()  # the keys that its command line named
    evaluations: Sequence[Mapping[str, float]] = ()  # lines of metrics.jsonl
    unrecorded: frozenset[str] = frozenset()  # settings that are newer than the run
    findings: Sequence[tuple[str, str]] = ()  # codes and messages

    @property
    def reach(self) -> int:
        """The step that its last score stands for. Meeting `eval.stop_at` is using the budget."""
        steps = self.summary["steps"]
        return int(steps if self.status == "stopped" else self.summary.get("budget") or steps)

    @property
    def ends(self) -> list[Mapping[str, Any]]:
        return [*self.summary.get("earlier_ends", []), self.summary]

    @property
    def span(self) -> tuple[float, float]:
        """The first and the last step at which it has a score."""
        steps = [min(end["steps"], end.get("budget") or math.inf) for end in self.ends]
        return min([*steps, *(line["step"] for line in self.evaluations)]), self.reach

    def has_score_at(self, step: int) -> bool:
        first, last = self.span
        return first <= step <= last

    def endings(self) -> list["Run"]:
        """The run as it was each time that it ended with a score: before any extension, and now."""
        earlier = [
            replace(
                self,
                status="finished",
                summary={**self.summary, **end},
                settings={
                    **self.settings,
                    "steps": end["budget"],
                    "eval.stop_at": end.get("stop_at"),
                },
            )
            for end in self.ends[:-1]
        ]
        return [*earlier, self] if self.status in SCORED else earlier


def read_runs(folders: Sequence[Path]) -> list[Run]:
    found: dict[Path, Path] = {}
    for folder in (folder.expanduser() for folder in folders):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
        for run_dir in _run_folders(folder):
            found.setdefault(run_dir.resolve(), run_dir)
    if not found:
        raise InputError(f"No run in {', '.join(map(str, folders))}: none has a {SUMMARY}.")
    return [_read(run_dir) for run_dir in found.values()]


def _run_folders(top: Path) -> Iterator[Path]:
    visited = set()  # people gather runs with links, and links can loop
    for parent, children, _ in os.walk(top, followlinks=True):
        real = os.path.realpath(parent)
        is_run = holds_run(Path(parent))
        if is_run:
            yield Path(parent)
        children[:] = [] if is_run or real in visited else sorted(children)
        visited.add(real)


def was_played(summary: Mapping[str, Any]) -> bool:
    """Not with `env=none`, which has only a loss to show."""
    return "validation_loss" not in (summary.get("eval") or {})


def _read(folder: Path) -> Run:
    try:
        summary = read_summary(folder)
        if summary is None:
            return Run(folder, "unreadable", f"{SUMMARY} is missing or damaged")
        status = "pruned" if summary.get("pruned") else str(summary["status"])
        note = str(summary.get("error") or f"at step {summary.get('steps', 0):,}")
        if status == "finished" and "stopped_by" in summary:
            status, note = "stopped", f"by {summary['stopped_by']}, {note}"
        ends = [*summary.get("earlier_ends", []), *[summary] * (status in SCORED)]
        findings = [(str(one["code"]), str(one["message"])) for one in summary.get("findings", [])]
        if not ends:
            return Run(folder, status, note, findings=findings)
        if "idle" in summary:
            needed = ["return_mean", "return_std"]
            require_numbers(summary["idle"], SUMMARY, needed, ["success_rate"])
        for end in summary.get("earlier_ends", []):
            require_numbers(end, SUMMARY, ["budget"], ["stop_at"])
        for end in ends:
            require_numbers(end, SUMMARY, ["steps", "wall_seconds"], ["budget"])
            optional = ["success_rate", "cost_mean", "cost_limit"]
            if was_played(end):
                require_numbers(end.get("eval"), SUMMARY, ["return_mean"], optional)
        stored = _yaml(folder / SAVED_CONFIG, dict)
        settings = _settings(migrations.config(stored))
        unrecorded = frozenset(settings.keys() - dict(flatten(stored)))
        if settings.get("eval.stop_at") not in (math.inf, -math.inf):
            require_numbers(settings, str(SAVED_CONFIG), [], ["eval.stop_at"])
        overrides = folder / SAVED_CONFIG.with_name("overrides.yaml")
        given = _yaml(overrides, list) if overrides.exists() else []
        settings, typed = migrations.with_references(settings, given), frozenset(map(key_of, given))
        after = summary.get("scored_after", -1)  # those before it were of another task
        evaluations = [line for line in logged_evaluations(folder) if line["step"] > after]
        return Run(
            folder, status, note, summary, settings, typed, evaluations, unrecorded, findings
        )
    except (ArithmeticError, AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        return Run(folder, "unreadable", describe(error))


def _settings(tree: dict[str, Any]) -> dict[str, Any]:
    """A setting that the run does not state has its default, as it has on resuming."""
    settings = dict(flatten(_defaults(tree.get(TARGET))))
    for group, node in tree.items():
        if isinstance(node, dict):
            settings.update(flatten(_defaults(node.get(TARGET)), f"{group}."))
    return settings | dict(flatten(tree))


@cache
def _defaults(target: str | None) -> dict[str, Any]:
    """Only our own settings classes are imported."""
    if re.fullmatch(r"rl_train(\.[a-z]\w*)*\.\w*config\.\w+", str(target)):
        with suppress(InputError):
            return settings_class(str(target)).model_construct().model_dump(mode="json")
    return {}


def _yaml(path: Path, kind: type) -> Any:
    with suppress(yaml.YAMLError):
        if isinstance(content := yaml.load(path.read_bytes(), LOADER), kind):
            return content
    raise InputError(f"{path.parent.name}/{path.name} is damaged")
