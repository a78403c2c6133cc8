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
SHORT_SECONDS = 600
SUITE, REFERENCE = "suite_", "SimbaV2"

OPENING = """\
# Results

![The default learner beside published ones](media/suite.png)
![Success with and without a curriculum](media/comparison.png)

A score is the success rate where the task has one, else the return. It belongs to the final policy,
played on fresh episodes, and is given for each seed. Nothing was tuned on these seeds.

## The suite

`make suite` runs `algo=auto` with default settings on tasks under names that no file knows. A
default changes only if this table gains. Published returns are means at the same step, from
SimbaV2's authors, whose learner does over 400 times the arithmetic; theirs are of Gymnasium's v4
tasks, and ours of v5. The minutes are those of the longest run.
"""
ABLATION = """\
### Ablation

One seed each, as a share of the default's mean. Read them against the spread of its own seeds.
"""
METHOD = """\
## Method

`make learn CHECKS=NAME` runs a row of `scripts/checks/` with its variants, and rebuilds this page;
do not edit it. `CHECKS=--short` runs those under ten minutes a run, in {hours:.1f} hours on two
cores. `--seeds 1` runs the first seed alone, and `--missing` adds the seeds that a row lacks.

- A row is `rl-train` with the settings shown, and a variant is the row with the settings beside it.
- A target is met only if every seed meets it, unless it says otherwise. A multiple is of the other
  row's median. Where a miss led to a change, the row took new seeds, from 31 up.
- Each run had one thread. CPU seconds are the median over seeds, with compiling. Machines differ by
  up to a half; each row's file in `docs/results/` names its processor.
- Fetch rows use the task's [features and mirrors](tasks.md#task-knowledge) unless they turn them
  off. Other settings are the defaults of the row's commit.
"""


def read(name: str, results: Path = RESULTS) -> dict[str, Any] | None:
    path = results / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def figures(runs: Runs, of: str = "score") -> list[float]:
    if of == "score":
        return [score_of(run["eval"]) for run in runs]
    if of in runs[0].get("probes", ()):
        return [run["probes"][of] for run in runs]
    return [run["eval"][f"{of}_mean"] for run in runs]


def verdict(target: Target, runs: Runs, results: Path = RESULTS) -> tuple[str, bool]:
    values, scale = figures(runs, target.of), 1.0
    if target.times:
        if (other := read(target.times, results)) is None:
            return f"`{target.times}` not run", False
        scale = median(figures(other["runs"], target.of))
    low = -math.inf if target.at_least is None else target.at_least * scale
    high = math.inf if target.at_most is None else target.at_most * scale
    met = sum(low <= value <= high for value in values)
    return f"{met} of {len(values)}", met >= (target.on_seeds or len(values))


def seconds(runs: Runs) -> list[float]:
    """A resumed run was not timed."""
    return [run["cpu_seconds"] for run in runs if run["cpu_seconds"] is not None] or [0]


def cpu_seconds(name: str) -> float:
    return median(seconds(result["runs"])) if (result := read(name)) else 0


def seed_seconds(name: str, checks: dict[str, Check]) -> float:
    return cpu_seconds(name) * max(len(checks[name].tasks), 1)


def is_short(name: str, checks: dict[str, Check]) -> bool:
    """Whether a run of its row is, and of those that it learns from."""
    name = checks[name].variant_of or name
    sources = filter(None, (checks[name].expert, checks[name].teacher))
    return cpu_seconds(name) <= SHORT_SECONDS and all(is_short(one, checks) for one in sources)


def number(value: float) -> str:
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{2 if abs(value) <= 1 else 1}f}"


def listed(runs: Runs, of: str = "score") -> str:
    return "; ".join(map(number, figures(runs, of)))


def table(heads: list[str], rows: list[list[str]]) -> list[str]:
    head, *body = (f"| {' | '.join(cells)} |" for cells in [heads, *rows])
    return [head, "|---" * len(heads) + "|", *body, ""]


def measured(check: Check, result: dict[str, Any] | None) -> str:
    """The scores, then any other figures."""
    if result is None:
        return "**not run**"
    runs = result["runs"]
    shown = ("score", "return") if runs[0]["eval"].get("success_rate") is None else ("score",)
    others = [*runs[0].get("probes", ()), *(t.of for t in check.targets if t.of not in shown)]
    lacking = [f"**{len(runs)} of {len(check.seeds)} seeds**"] * (len(runs) < len(check.seeds))
    named = [f"{of}: {listed(runs, of)}" for of in dict.fromkeys(others)]
    return "<br>".join([listed(runs), *named, *lacking])


def judged(check: Check, result: dict[str, Any] | None, results: Path = RESULTS) -> str:
    def line(target: Target) -> str:
        if result is None:
            return str(target)
        count, met = verdict(target, result["runs"], results)
        return f"{target}: {count if met else f'**{count}, missed**'}"

    return "<br>".join(map(line, check.targets))


def command(name: str, check: Check) -> str:
    lines = [f"**{name}**", f"`{check.run} steps={check.steps}`"]
    if check.tasks:
        lines.append(f"on {', '.join(f'`{task}`' for task in check.tasks)}")
    if source := check.expert or check.demonstrator:
        data = "the replay buffer" if check.demos == "replay" else f"{check.demos} episodes"
        lines.append(f"with {data} of `{source}`")
    return "<br>".join(filter(None, [*lines, check.note]))


def row(name: str, checks: dict[str, Check]) -> list[str]:
    check, result = checks[name], read(name)
    names = {f"{name}_{label}": changes for label, changes in check.variants.items()}
    variants = [f"`{changes}`: {measured(checks[n], read(n))}" for n, changes in names.items()]
    made_at = [c for one in map(read, [name, *names]) if one for c in one["commit"].split(", ")]
    return [
        command(name, check),
        measured(check, result),
        judged(check, result),
        "<br>".join(variants),
        f"{cpu_seconds(name):.0f}" if result else "",
        ", ".join(dict.fromkeys(made_at)),
    ]


def suite(checks: dict[str, Check], results: Path = RESULTS) -> dict[str, dict[str, Any]]:
    """The results that its tasks have."""
    names = [n for n, check in checks.items() if n.startswith(SUITE) and not check.variant_of]
    return {name: result for name in names if (result := read(name, results))}


def suite_table(checks: dict[str, Check], results: Path = RESULTS) -> list[str]:
    rows, shares = [], []
    for name, result in suite(checks, results).items():
        check, beside = checks[name], ["", ""]
        if published := check.published.get(REFERENCE):
            shares.append(mean(figures(result["runs"])) / published)
            beside = [number(published), f"{shares[-1]:.2f}"]
        cells = [name.removeprefix(SUITE), f"{check.steps:,}", measured(check, result), *beside]
        minutes = f"{max(seconds(result['runs'])) / 60:.1f}"
        rows.append([*cells, judged(check, result, results), minutes, result["commit"]])
    rows.append(
        [f"**Mean of {len(shares)}**", *[""] * 3, f"**{mean(shares or [0]):.2f}**", *[""] * 3]
    )
    heads = ["Task", "Steps", "Scores", REFERENCE, "Share", "Target", "CPU minutes", "Commit"]
    return table(heads, rows)


def ablation_table(checks: dict[str, Check]) -> list[str]:
    tasks = {name: figures(r["runs"]) for name, r in suite(checks).items() if checks[name].variants}
    variants = {label: run for name in tasks for label, run in checks[name].variants.items()}

    def share(name: str, label: str) -> str:
        result = read(f"{name}_{label}")
        return f"{mean(figures(result['runs'])) / mean(tasks[name]):.2f}" if result else ""

    spread = [f"{min(own) / mean(own):.2f}-{max(own) / mean(own):.2f}" for own in tasks.values()]
    rows = [
        [f"`{run}`", *(share(name, label) for name in tasks)] for label, run in variants.items()
    ]
    heads = ["Change", *(name.removeprefix(SUITE) for name in tasks)]
    return table(heads, [["None", *spread], *rows])


def page() -> str:
    checks = load_checks()
    lines = [OPENING, *suite_table(checks), ABLATION, *ablation_table(checks)]
    rows = [n for n, check in checks.items() if not (check.variant_of or n.startswith(SUITE))]
    heads = ["Check", "Scores", "Target: seeds that meet it", "Variants", "CPU seconds", "Commit"]
    for section, names in groupby(rows, key=lambda name: checks[name].section):
        lines += [f"## {section}\n", *table(heads, [row(name, checks) for name in names])]
    short = sum(
        seed_seconds(name, checks) * len(check.seeds)
        for name, check in checks.items()
        if is_short(name, checks)
    )
    return "\n".join([*lines, METHOD.format(hours=short / 2 / 3600)])


def write_page() -> None:
    (ROOT / "docs" / "results.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    write_page()
