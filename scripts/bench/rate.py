"""Our own training rate under given settings, read from a run's log."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Work(NamedTuple):
    overrides: str
    warm_up: int
    steps: int
    mflop_per_step: float  # in matrix products


def products(width: int, depth: int, inputs: int, rows: float) -> float:
    """MFLOP of one pass through one network."""
    return 2 * rows * (inputs * width + (depth - 1) * width**2) / 1e6


OFF_POLICY = "recipe=paper algo.learning_starts=100 algo.updates_per_step=1 algo.round_steps=20"
WORKS = {
    # Passes in an update: 3 for the target, 6 for the critics, and 5 for every other actor step.
    "td3_her": Work(
        f"algo=td3 env=FetchPush {OFF_POLICY} algo.target_every=2",
        200,
        600,
        11.5 * products(256, 3, 33, 256),
    ),
    "sac": Work(f"algo=sac env=HalfCheetah {OFF_POLICY}", 200, 800, 16 * products(256, 2, 20, 256)),
    "tqc": Work(
        f"algo=tqc env=HalfCheetah {OFF_POLICY} algo.critics=2 algo.critic.hidden=[256,256] "
        "algo.dropped=2",
        200,
        800,
        16 * products(256, 2, 20, 256),
    ),
    # The critics' joint pass counts double, and the actor's 7 passes come every third update.
    "crossq": Work(
        f"algo=crossq env=HalfCheetah {OFF_POLICY} algo.critic.hidden=[256,256]",
        200,
        800,
        15.3 * products(256, 2, 20, 256),
    ),
    "ppo": Work("algo=ppo env=HalfCheetah recipe=paper", 2048, 8192, 6 * products(64, 2, 17, 10)),
}


class Measured(NamedTuple):
    rate: float  # steps a second after the warm-up
    megabytes: float  # at the peak
    warm_up_seconds: float  # every variant of the update is compiled within them


def measure(work: Work, settings: str, cache: str | None = None) -> Measured:
    """`cache` is a folder for compiled code, and for the compiler's own files."""
    env = {**os.environ, "XDG_CACHE_HOME": cache, "TMPDIR": cache} if cache else None
    with tempfile.TemporaryDirectory() as folder:
        run = (
            f"{work.overrides} {settings} steps={work.warm_up + work.steps} "
            f"log.every={work.warm_up} eval.every=0 eval.episodes=1 hydra.run.dir={folder}"
        )
        command = [sys.executable, "-m", "rl_train.cli.train", *run.split()]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"rl-train {run} failed")
        first, *later = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    played = sum(line.get("time/eval_seconds", 0) for line in later)  # the idle baseline too
    seconds = later[-1]["time/wall_seconds"] - first["time/wall_seconds"] - played
    return Measured(work.steps / seconds, usage.ru_maxrss / 1024, first["time/wall_seconds"])
