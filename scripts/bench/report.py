"""Times rl-report on 200 runs.

The runs are made up: each takes one real run's settings, summary and line of metrics, and has
the 1,000 lines of a million steps.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

import rl_train
from rl_train.storage.folder import METRICS, SAVED_CONFIG, SUMMARY
from rl_train.system.machine import processor_name

GROUPS, SEEDS = 20, 10
LINES, LOG_EVERY, LINES_PER_EVALUATION = 1000, 1000, 10
TARGET_SECONDS = 10


def imitate(real: Path, folder: Path, group: int, seed: int) -> None:
    config = yaml.safe_load((real / SAVED_CONFIG).read_text())
    config["seed"], config["algo"]["lr"] = seed, (group + 1) / 1e4
    (folder / SAVED_CONFIG).parent.mkdir(parents=True)
    (folder / SAVED_CONFIG).write_text(yaml.safe_dump(config))

    evaluated = json.loads((real / METRICS).read_text().splitlines()[-1])
    trained = {tag: value for tag, value in evaluated.items() if not tag.startswith("eval/")}
    returns = np.random.default_rng([group, seed]).normal(group / 100, 1, LINES).cumsum()
    with (folder / METRICS).open("w") as file:
        for count, value in enumerate(returns, 1):
            line = trained if count % LINES_PER_EVALUATION else {**evaluated, "eval/return": value}
            when = {"step": count * LOG_EVERY, "time/wall_seconds": count}
            print(json.dumps({**line, **when}), file=file)

    summary = json.loads((real / SUMMARY).read_text())
    summary |= {"seed": seed, "steps": LINES * LOG_EVERY, "wall_seconds": LINES}
    summary["eval"]["return_mean"] = returns[-1]
    (folder / SUMMARY).write_text(json.dumps(summary))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        runs, out = Path(scratch, "runs"), Path(scratch, "report")
        real = rl_train.train(["steps=1100", f"hydra.run.dir={scratch}/real"]).run_dir
        for group in range(GROUPS):
            for seed in range(SEEDS):
                imitate(real, runs / f"{group}_{seed}", group, seed)
        command = [Path(sys.executable).with_name("rl-report"), runs, "--out", out, "--json"]
        began = time.perf_counter()
        printed = subprocess.run(command, check=True, capture_output=True).stdout
        seconds = time.perf_counter() - began
    read = sum(group["seeds"] for group in json.loads(printed)["groups"])
    print(
        f"{processor_name()}: {read} runs in {seconds:.1f} s (target {TARGET_SECONDS}), with --out"
    )
    return 0 if read == GROUPS * SEEDS and seconds < TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
