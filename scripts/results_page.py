"""Makes docs/results.md from the check table and the results in docs/results/."""

import json
import math
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from check_table import RESULTS, ROOT, Check, Target, load_checks

from rl_train.training.display import score_of

Runs = list[dict[str, Any]]

INTRODUCTION = """\
# Results

Made by `make learn` from the table in `scripts/checks/`; do not edit. `make learn CHECKS="push*"`
runs some rows by name.

- A score is the success rate where the task has one, else the return. It belongs to the policy at
  the budget or at the early stop (`eval.stop_at`), played on fresh episodes of the stock
  environment. Presets were tuned on seeds that no row uses, though some rows were run again after
  a miss had led to a change.
- Each run had one thread. CPU seconds are the median over seeds and include the run's own
  evaluations. They were taken on a loaded machine, so they are a guide only.
- Rows whose device is a GPU shared it, and a 16-core Xeon, with a dozen other runs.
- Fetch rows use the task's [features and mirrors](tasks.md#task-knowledge) unless the command turns
  them off.
"""


def figures(target: Target, runs: Runs) -> list[float]:
    results = [run["earlier"].get(str(target.at), run["eval"]) for run in runs]
    if target.of == "steps":
        return [run["steps"] for run in runs]
    if target.of == "seconds":
        return [run["cpu_seconds"] or math.inf for run in runs]
    if target.of in runs[0].get("probes", ()):
        return [run["probes"][target.of] for run in runs]
    if target.of == "score":
        return [score_of(result) for result in results]
    return [result[f"{target.of}_mean"] for result in results]


def verdict(target: Target, runs: Runs, results: Path = RESULTS) -> tuple[str, bool]:
    values, scale = figures(target, runs), 1.0
    if target.times:
        if (other := read(target.times, results)) is None:
            return f"`{target.times}` not run", False
        scale = median(figures(target, other["runs"]))
    if target.on_seeds:
        low = -math.inf if target.at_least is None else target.at_least * scale
        high = math.inf if target.at_most is None else target.at_most * scale
        met = sum(low <= value <= high for value in values)
        return f"{met} of {len(values)}", met >= target.on_seeds
    if target.at_most is not None:
        figure = max(values) if target.over == "all" else median(values)
        return number(figure), figure <= target.at_most * scale
    figure = min(values) if target.over == "all" else median(values)
    return number(figure), figure >= target.at_least * scale


def read(name: str, results: Path = RESULTS) -> dict[str, Any] | None:
    path = results / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def number(value: float) -> str:
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{2 if abs(value) <= 1 else 1}f}"


def row(name: str, check: Check) -> str:
    folder = ["--config-dir", check.config_dir] if check.config_dir else []
    command = f"`{name}`<br>`{' '.join([*folder, *check.overrides()])}`"
    if check.expert:
        data = "the replay buffer" if check.demos == "replay" else f"{check.demos} episodes"
        command += f"<br>with {data} of `{check.expert}`"
    if check.init:
        command += f"<br>with `init=` from `{check.init}`"
    if check.until:
        command += f"<br>stopped where `{check.until}` stopped"
    if check.note:
        command += f"<br>{check.note}"
    if (result := read(name)) is None:
        targets = "<br>".join(map(str, check.targets)) or "baseline"
        return f"| {command} | {targets}: **not run** | | | | | |"
    runs = result["runs"]
    verdicts = [(target, *verdict(target, runs)) for target in check.targets]
    targets = [f"{t}: {figure}, {'met' if met else '**missed**'}" for t, figure, met in verdicts]
    seconds = [run["cpu_seconds"] for run in runs if run["cpu_seconds"] is not None]
    targeted = {target.of for target in check.targets}
    for probe in (probe for probe in check.probes if probe not in targeted):
        targets.append(f"{probe}: {number(median(figures(Target(of=probe), runs)))}")
    cells = [
        command,
        "<br>".join(targets) or "baseline",
        "; ".join(map(number, figures(Target(), runs))) + f" ({check.episodes} episodes)",
        "; ".join(f"{run['steps']:,}" for run in runs),
        f"{median(seconds):.0f}" if seconds else "",
        f"{runs[0].get('device', 'cpu')}, {runs[0]['precision']}",
        result["commit"],
    ]
    return f"| {' | '.join(cells)} |"


def page() -> str:
    checks = load_checks()
    processors = sorted({result["processor"] for name in checks if (result := read(name))})
    lines = [f"{INTRODUCTION}- Processors: {', '.join(processors)}."]
    for section, names in groupby(checks, key=lambda name: checks[name].section):
        lines += [
            f"\n## {section}\n",
            "| Check | Target: measured | Scores | Steps | CPU seconds | Device | Commit |",
            "|---|---|---|---|---|---|---|",
            *(row(name, checks[name]) for name in names),
        ]
    return "\n".join(lines) + "\n"


def write_page() -> None:
    (ROOT / "docs" / "results.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    write_page()
