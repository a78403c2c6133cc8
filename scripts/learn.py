"""Runs the learning checks of scripts/checks/, and rebuilds docs/results.md from their results.

Each run is single-threaded. A stopped check resumes where it was when it is run again. The policy
that counts is the one at the budget, scored on episodes of the stock environment that the run has
never seen.
"""

import argparse
import fnmatch
import importlib
import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

import probes
from check_table import RESULTS, ROOT, Check, load_checks
from filelock import FileLock
from replay_export import export_replay
from results_page import is_short, read, suite_table, verdict, write_page
from scripted_demos import record

from rl_train.api import train_observed
from rl_train.evaluation.scoring import Record, score_policy
from rl_train.report.runs import read_runs
from rl_train.storage.folder import holds_run
from rl_train.system.machine import processor_name, usable_cores
from rl_train.training.display import Observer, score_of

SCORING_SEED, DEMO_SEED = 1_000_000, 2_000_000
NO_RESULT: dict[str, Any] = {"commit": "", "processor": "", "runs": []}


def run_seed(name: str, seed: int, runs: Path, device: str) -> dict[str, Any]:
    """Runs a check once, however many others ask for its result."""
    folder = runs / name / f"seed{seed}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        done = folder / "scored.json"
        if not done.exists():
            check = load_checks()[name]
            by_task = {
                task: train_and_score(one, seed, folder / task, runs, device)
                for task, one in check.on_each_task().items()
            }
            scored = (
                pooled(by_task) if by_task else train_and_score(check, seed, folder, runs, device)
            )
            done.write_text(json.dumps(scored))
        return json.loads(done.read_text())


def pooled(by_task: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The slowest of the runs, with the mean success of all and each one's beside it."""
    scores = {task: score_of(run["eval"]) for task, run in by_task.items()}
    slowest = max(by_task.values(), key=lambda run: run["cpu_seconds"] or 0)
    return {
        **slowest,
        "eval": {"success_rate": mean(scores.values())},
        "probes": scores,
        "curve": [],
    }


def train_and_score(
    check: Check, seed: int, folder: Path, runs: Path, device: str
) -> dict[str, Any]:
    inputs = []
    if check.teacher:
        run_seed(check.teacher, seed, runs, device)
        inputs.append(f"algo.teacher={runs / check.teacher / f'seed{seed}'}")
    if check.expert:
        inputs.append(f"demos={demonstrations(check, seed, runs, device)}")
    elif check.demonstrator:
        inputs.append(f"demos={scripted_demonstrations(check, check.demonstrator, runs)}")
    began = cpu_time()
    fresh = [*check.overrides(), f"seed={seed}", f"device={device}", "device.threads=1"]
    fresh += [*inputs, f"hydra.run.dir={folder}"]
    resumed = holds_run(folder)
    given = [f"resume={folder}"] if resumed else fresh
    summary = train_observed(given, check.config_folder, Observer()).summary
    cpu_seconds = None if resumed else round(cpu_time() - began)
    (run,) = read_runs([folder])
    return {
        "seed": seed,
        "steps": summary["steps"],
        "cpu_seconds": cpu_seconds,
        "device": summary["hardware"]["device"],
        "precision": summary["hardware"]["precision"],
        "eval": score_policy(folder, None, check.episodes, SCORING_SEED),
        "probes": {name: getattr(probes, name)(folder) for name in check.probes},
        "curve": [
            [line["step"], round(line.get("eval/success_rate", line["eval/return"]), 3)]
            for line in run.evaluations
        ],
    }


def cpu_time() -> float:
    """With that of the compiler and of sampler workers."""
    return sum(os.times()[:4])


def demonstrations(check: Check, seed: int, runs: Path, device: str) -> Path:
    assert check.expert is not None
    run_seed(check.expert, seed, runs, device)
    folder = runs / check.expert / f"seed{seed}"
    path = folder / f"demos{check.demos}.npz"
    with FileLock(f"{folder}.lock"):
        if not path.exists() and check.demos == "replay":
            export_replay(folder, path)
        elif not path.exists():
            score_policy(folder, None, check.demos, DEMO_SEED, record=Record(path))
    return path


def scripted_demonstrations(check: Check, module: str, runs: Path) -> Path:
    task = next(item for item in check.overrides() if item.startswith("env="))
    task = task.removeprefix("env=").rpartition(":")[2]
    path = runs / f"{task}_{check.demos}.npz"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            demonstrator = importlib.import_module(module).demonstrator
            record(demonstrator, task if "-v" in task else f"{task}-v0", path, check.demos)
    return path


def commit() -> str:
    described = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(described, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def joined(kept: dict[str, Any], made_at: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    """A result that names every commit and processor of its runs."""
    added = {"commit": made_at, "processor": processor_name()} if runs else {}
    names = {
        key: ", ".join(dict.fromkeys(filter(None, [*kept[key].split(", "), added.get(key)])))
        for key in ("commit", "processor")
    }
    return {**names, "runs": [*kept["runs"], *runs]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="names or patterns; default: all")
    parser.add_argument("--short", action="store_true", help="leave out the rows with long runs")
    parser.add_argument("--no-variants", action="store_true", help="leave out their variants")
    parser.add_argument("--seeds", type=int, help="only the first so many of each row")
    parser.add_argument("--missing", action="store_true", help="keep the seeds that a row has")
    parser.add_argument("--jobs", type=int, default=usable_cores())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=Path, help="default: outputs/learn/<commit>")
    parser.add_argument("--results", type=Path, default=RESULTS, help="where results are written")
    args = parser.parse_args()

    table = load_checks()
    for pattern in args.names:
        if not fnmatch.filter(table, pattern):
            parser.error(f"no check matches {pattern}. The checks: {', '.join(table)}")
    matched = dict.fromkeys(name for p in args.names for name in fnmatch.filter(table, p))
    variants = [name for name, check in table.items() if check.variant_of in matched]
    rows = [name for name in matched if name not in variants]
    # Variants come first, because a row's target may be a multiple of one.
    names = rows if args.no_variants else [*variants, *rows]
    names = [name for name in names if not args.short or is_short(name, table)]
    made_at = commit()
    runs = (args.runs or ROOT / "outputs" / "learn" / made_at).resolve()
    kept = {name: (args.missing and read(name, args.results)) or NO_RESULT for name in names}
    misses = 0
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        pending = {
            name: [
                pool.submit(run_seed, name, seed, runs, args.device)
                for seed in table[name].seeds[: args.seeds]
                if seed not in [run["seed"] for run in kept[name]["runs"]]
            ]
            for name in names
        }
        for name, futures in pending.items():
            try:
                records = [future.result() for future in futures]
            except Exception as error:
                print(f"{name}: failed: {error}", flush=True)
                misses += 1
                continue
            result = joined(kept[name], made_at, records)
            (args.results / f"{name}.json").write_text(json.dumps(result) + "\n")
            for target in table[name].targets:
                figure, met = verdict(target, result["runs"], args.results)
                print(f"{name}: {figure} ({target}): {'met' if met else 'MISSED'}", flush=True)
                misses += not met
    if any(table[name].published for name in names):
        print("", *suite_table(table, args.results), sep="\n")
    if args.results == RESULTS:
        write_page()
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
