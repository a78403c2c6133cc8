"""Makes docs/results.md from the check table and the results in docs/results/."""

import json
import math
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from typing import Any

from check_table import RESULTS, ROOT, Check, Target, load_checks

from rl_train.training.display import score_of

Runs = list[dict[str, Any]]
SHORT_SECONDS = 300
SUITE = "suite_"

INTRODUCTION = """\
# Results

A score is the success rate where the task has one, else the return. It belongs to the final policy,
played on fresh episodes, and is given for each seed. No preset was tuned on these seeds.
"""
ABOUT_SUITE = """\
`make suite` runs `algo=auto` with default settings on tasks under names that no file knows. A
default changes only if this table gains. SimbaV2's returns are its authors' means at the same step,
from a learner with over 400 times the arithmetic; theirs are of Gymnasium's v4 tasks, and ours of
v5. The minutes are those of the longest run, with any compiling.
"""
PLOTS = """\
![Success on FetchPush, with and without task knowledge](media/push.png)
![Success behind a wall, with and without a curriculum](media/comparison.png)"""
METHOD = """\
## Method

`make learn CHECKS="NAME"` runs a row of `scripts/checks/` and rebuilds this page; do not edit it.
A row is `rl-train` with the settings shown. All of them take about {hours:.0f} hours on two cores.
`CHECKS=--short` leaves out those with runs of over five minutes, and takes {short_hours:.1f}.
`--seeds 1` runs a row's first seed alone, and `--missing` adds the seeds that it lacks.

- A target is met only if every seed meets it, unless it says otherwise. A multiple is of the other
  row's median. A row with no target is a control.
- No run stops early. Steps to a score are read from the curve of its evaluations.
- Where a miss led to a change, the row was run again: on new seeds, from 31 up, or for some of
  the long rows on the same ones.
- Each run had one thread, on a loaded machine. CPU seconds are the median over seeds, and include
  the run's own evaluations. Machines differ by up to a half, so the seconds are a guide only.
  Each row's file in `docs/results/` has its processor, and for most runs the precision and curve.
- Fetch rows use the task's [features and mirrors](tasks.md#task-knowledge) unless they turn them
  off. The [settings that a row leaves out](configuration.md) are those of its commit.
  Before 8e6ac17, presets named tasks. An experiment in such a row holds what its preset did.
"""


def figures(target: Target, runs: Runs) -> list[float]:
    if target.to is not None:
        return [steps_to(target.to, run["curve"]) for run in runs]
    if target.of in runs[0].get("probes", ()):
        return [run["probes"][target.of] for run in runs]
    if target.of == "score":
        return [score_of(run["eval"]) for run in runs]
    return [run["eval"][f"{target.of}_mean"] for run in runs]


def steps_to(threshold: float, curve: list[list[float]]) -> float:
    return min((step for step, score in curve if score >= threshold), default=math.inf)


def verdict(target: Target, runs: Runs, results: Path = RESULTS) -> tuple[str, bool]:
    values, scale = figures(target, runs), 1.0
    if target.times:
        if (other := read(target.times, results)) is None:
            return f"`{target.times}` not run", False
        # A control that never got there needs more than its budget, and no more is known.
        budget = other["runs"][0]["steps"] if target.to is not None else math.inf
        scale = min(median(figures(target, other["runs"])), budget)
    low = -math.inf if target.at_least is None else target.at_least * scale
    high = math.inf if target.at_most is None else target.at_most * scale
    met = sum(low <= value <= high for value in values)
    return f"{met} of {len(values)}", met >= min(target.on_seeds or math.inf, len(values))


def read(name: str, results: Path = RESULTS) -> dict[str, Any] | None:
    path = results / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def cpu_seconds(name: str) -> float | None:
    """Of the median run, if any was timed."""
    runs = result["runs"] if (result := read(name)) else []
    timed = [run["cpu_seconds"] for run in runs if run["cpu_seconds"] is not None]
    return median(timed) if timed else None


def is_short(name: str, checks: dict[str, Check]) -> bool:
    """Whether its runs are, and those that it learns from."""
    sources = filter(None, (checks[name].expert, checks[name].init, checks[name].teacher))
    return (cpu_seconds(name) or 0) <= SHORT_SECONDS and all(is_short(s, checks) for s in sources)


def number(value: float) -> str:
    if value == math.inf:
        return "never"
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{2 if abs(value) <= 1 else 1}f}"


def listed(target: Target, runs: Runs) -> str:
    return "; ".join(map(number, figures(target, runs)))


def judged(target: Target, runs: Runs) -> str:
    count, met = verdict(target, runs)
    measured = "" if target.of == "score" else f" ({listed(target, runs)})"
    return f"{target}{measured}: {count if met else f'**{count}, missed**'}"


def command(name: str, check: Check) -> str:
    folder = ["--config-dir", check.config_dir] if check.config_dir else []
    hidden = ("eval.every=", "eval.episodes=")  # evaluation changes nothing that a run learns
    settings = [word for word in check.overrides() if not word.startswith(hidden)]
    lines = [f"**{name}**", f"`{' '.join([*folder, *settings])}`"]
    if check.expert:
        data = "the replay buffer" if check.demos == "replay" else f"{check.demos} episodes"
        lines.append(f"with {data} of `{check.expert}`")
    if check.init:
        lines.append(f"with `init=` from `{check.init}`")
    return "<br>".join([*lines, check.note] if check.note else lines)


def row(name: str, check: Check, controlled: list[Target]) -> str:
    """`controlled` are the targets of other rows that are multiples of this one."""
    if (result := read(name)) is None:
        targets = "<br>".join([*map(str, check.targets), "**not run**"])
        return f"| {command(name, check)} | | {targets} | | |"
    runs = result["runs"]
    targets = [judged(target, runs) for target in check.targets]
    if len(runs) < len(check.seeds):
        targets.append(f"**Seeds run so far: {len(runs)} of {len(check.seeds)}**")
    others = {t.of: t for t in [*(Target(of=probe) for probe in check.probes), *controlled]}
    for of, target in others.items():
        if of not in {"score", *(own.of for own in check.targets)}:
            label = of if target.to is None else f"steps to {target.to:g}"
            targets.append(f"{label}: {listed(target, runs)}")
    seconds = cpu_seconds(name)
    cells = [
        command(name, check),
        f"{listed(Target(), runs)} ({check.episodes} episodes)",
        "<br>".join(targets),
        "" if seconds is None else f"{seconds:.0f}",
        result["commit"],
    ]
    return f"| {' | '.join(cells)} |"


def headlines(checks: dict[str, Check]) -> list[str]:
    lines = ["| What | Steps | Scores | Control | Its scores |", "|---|---|---|---|---|"]
    for name, check in checks.items():
        if check.headline and (result := read(name)):
            control = read(check.control) if check.control else None
            beside = [f"`{check.control}`", span(control["runs"])] if control else ["", ""]
            cells = [check.headline, f"{check.steps:,}", span(result["runs"]), *beside]
            lines.append(f"| {' | '.join(cells)} |")
    return lines


def suite_table(checks: dict[str, Check], results: Path = RESULTS) -> list[str]:
    """Each task's mean score, as a share of the published one where there is one."""
    lines = ["| Task | Steps | Scores | SimbaV2 | Share | CPU minutes |", "|---" * 6 + "|"]
    shares = []
    for name, check in checks.items():
        if not (name.startswith(SUITE) and (result := read(name, results))):
            continue
        runs, beside = result["runs"], ["", ""]
        if check.published:
            shares.append(mean(figures(Target(), runs)) / check.published)
            beside = [number(check.published), f"{shares[-1]:.2f}"]
        timed = [run["cpu_seconds"] / 60 for run in runs if run["cpu_seconds"] is not None]
        minutes = f"{max(timed):.1f}" if timed else ""
        cells = [name.removeprefix(SUITE), f"{check.steps:,}", listed(Target(), runs), *beside]
        lines.append(f"| {' | '.join([*cells, minutes])} |")
    return [*lines, f"| **Mean of {len(shares)}** | | | | **{mean(shares or [0]):.2f}** | |"]


def span(runs: Runs) -> str:
    scores = figures(Target(), runs)
    ends = " to ".join(dict.fromkeys(map(number, (min(scores), max(scores)))))
    return f"{ends} ({len(runs)} seed{'s' * (len(runs) > 1)})"


def page() -> str:
    checks = load_checks()
    targets = [target for check in checks.values() for target in check.targets]
    hours = {name: (cpu_seconds(name) or 0) * len(checks[name].seeds) / 2 / 3600 for name in checks}
    short_hours = sum(hours[name] for name in checks if is_short(name, checks))
    method = METHOD.format(hours=sum(hours.values()), short_hours=short_hours)
    lines = [
        INTRODUCTION,
        ABOUT_SUITE,
        *suite_table(checks),
        "",
        *headlines(checks),
        "",
        PLOTS,
        "",
        method.rstrip(),
    ]
    for section, names in groupby(checks, key=lambda name: checks[name].section):
        lines += [
            f"\n## {section}\n",
            "| Check | Scores | Target: seeds that meet it | CPU seconds | Commit |",
            "|---|---|---|---|---|",
            *(row(name, checks[name], [t for t in targets if t.times == name]) for name in names),
        ]
    return "\n".join(lines) + "\n"


def write_page() -> None:
    (ROOT / "docs" / "results.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    write_page()
