"""Sorting runs into groups with the same settings, and naming each by what sets it apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rl_train.config.task_settings import DEFAULTS, task_settings
from rl_train.report.runs import Run
from rl_train.storage.scores import common_step

# These say where a run happens or how it is watched, not what it learns.
INCIDENTAL_GROUPS = (
    *("_target_", "seed", "name", "resume", "rerun", "launcher", "search"),
    *("checkpoint", "log", "logger", "eval", "max_minutes"),
)
INCIDENTAL_KEYS = ("device.threads", "sampler.address", "env.log_info", "env.vary_instances")


@dataclass(eq=False)
class Group:
    settings: Mapping[str, Any]
    runs: list[Run] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    reach: int = 0  # the step at which its runs are scored

    @property
    def name(self) -> str:
        return " ".join([str(self.settings.get("algo.name")), *self.marks])

    def level(self) -> list[Run]:
        """Settles on one step. Returns the runs that it drops, for having no score there."""
        whole = [run for run in self.runs if run.status == "finished"]
        self.reach = int(common_step([run.span for run in whole or self.runs]))
        short = [run for run in self.runs if not run.has_score_at(self.reach)]
        self.runs = sorted(
            (run for run in self.runs if run.has_score_at(self.reach)), key=lambda run: run.folder
        )
        note = f"; its group is scored at step {self.reach:,}"
        return [Run(run.folder, "stopped", run.note + note) for run in short]


def split_by_task(env: str, runs: Sequence[Run]) -> tuple[dict[str, list[Run]], list[str]]:
    """One environment's runs by the name of their task, and the settings that tell those apart."""
    tasks = [task_settings(run.settings) for run in runs]

    def value(task: Mapping[str, Any], key: str) -> str:
        return _text(_plain(task.get(key, DEFAULTS.get(key, "default"))))

    keys = sorted({key for task in tasks for key in task})
    keys = [key for key in keys if len({value(task, key) for task in tasks}) > 1]
    by_name = defaultdict[str, list[Run]](list)
    for run, task in zip(runs, tasks, strict=True):
        by_name[" ".join([env, *(f"{key}={value(task, key)}" for key in keys)])].append(run)
    return dict(sorted(by_name.items())), keys


def group_runs(runs: Sequence[Run]) -> tuple[list[Group], list[Run]]:
    """The groups of one task's runs, and the runs that are left out of them."""
    groups: dict[str, Group] = {}
    left_out = []
    has_no_masks = any(run.summary.get("offers_masks") is False for run in runs)
    idle = _only_newer(runs) | ({"env.action_masks"} if has_no_masks else set())
    for run in sorted(runs, key=lambda run: (run.status != "finished", -run.reach)):
        settings = {
            key: _plain(value)
            for key, value in run.settings.items()
            if _counts(key, value) and key not in idle
        }
        group = groups.setdefault(repr(sorted(settings.items())), Group(settings))
        seed = run.settings.get("seed")
        twin = next((one for one in group.runs if one.settings.get("seed") == seed), None)
        if twin is None:
            group.runs.append(run)
        elif twin.folder != run.folder:
            # It is no independent sample, and would narrow the interval.
            note = f"same settings and seed as {twin.folder}"
            left_out.append(Run(run.folder, "repeated", note))
    for group in groups.values():
        left_out += group.level()
    kept = _each_run_once(list(groups.values()))
    _mark(kept, {key for run in runs for key in run.typed})
    scored = {run.folder for group in kept for run in group.runs}
    return kept, [run for run in left_out if run.folder not in scored]


def _only_newer(runs: Sequence[Run]) -> set[str]:
    """Settings that nobody chose, and that tell only runs from before them from runs after."""
    values = defaultdict(set)
    for run in runs:
        for key, value in run.settings.items():
            values[key, key in run.unrecorded].add(repr(_plain(value)))
    newer = {key for run in runs for key in run.unrecorded}.difference(*(r.typed for r in runs))
    return {key for key in newer if len(values[key, True]) == 1 >= len(values[key, False])}


def _each_run_once(groups: list[Group]) -> list[Group]:
    """An extended run stays with the seeds that it began with, until all have been extended."""
    kept: dict[Group, set[Path]] = {}
    for group in sorted(groups, key=lambda group: (-len(group.runs), -group.reach)):
        folders = {run.folder for run in group.runs}
        if not any(folders <= others for others in kept.values()):
            kept[group] = folders
    return [group for group in groups if group in kept]


def _counts(key: str, value: Any) -> bool:
    if key == "eval.stop_at" or task_settings({key: value}):
        return True
    is_absent_part = key.endswith(".name") and value == "none"
    is_incidental = key.partition(".")[0] in INCIDENTAL_GROUPS or key in INCIDENTAL_KEYS
    return not (is_absent_part or is_incidental or key.endswith("._target_") or value == {})


def _plain(value: Any) -> Any:
    """steps=1e6 and steps=1000000 are the same setting."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _mark(groups: list[Group], typed: set[str]) -> None:
    """Splits on the most informative key first, so that keys which follow from it are left out."""
    if len(groups) < 2:
        return

    def priority(key: str) -> tuple[bool, ...]:
        is_choice = key.endswith(".name") or key == "recipe"
        was_typed = key.removesuffix(".name") in typed
        is_budget = key in ("steps", "eval.stop_at")
        return key != "algo.name", is_budget, not was_typed, key != "recipe", not is_choice

    keys = sorted({key for group in groups for key in group.settings})
    for key in sorted(keys, key=priority):
        by_value = defaultdict[str, list[Group]](list)
        for group in groups:
            by_value[_text(group.settings.get(key, "none"))].append(group)
        if len(by_value) > 1:
            for value, alike in by_value.items():
                for group in alike if key != "algo.name" else ():
                    group.marks.append(f"{key.removesuffix('.name')}={value}")
                _mark(alike, typed)
            return


def _text(value: Any) -> str:
    """As it would be typed."""
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)
