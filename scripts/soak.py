"""Two trials that are too slow for the tests. Exits with 1 if either finds a fault.

`kills` stops runs and sweeps at random moments, resumes them, and compares them with undisturbed
ones. `long` follows memory, speed and disk use over ten times a run's usual length.
"""

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from safetensors.numpy import load_file

from rl_train.api import train_observed
from rl_train.runtime.checkpoints import numbered_files
from rl_train.runtime.display import Observer

STEPS = 6_000
COMMON = (
    f"steps={STEPS} device=cpu device.threads=1 eval.every=500 eval.episodes=1 log.every=100 "
    "checkpoint.every=100 algo.hidden=[32] algo.batch_size=32"
)
OFF_POLICY = "algo.learning_starts=200 algo.round_steps=20 algo.updates_per_step=0.2"
CASES = (
    f"algo=td3 env=FetchPush {OFF_POLICY} env.num_envs=2",
    f"algo=sac env=Plane goals=hgg replay=prioritized replay.capacity=1000 {OFF_POLICY}",
    "algo=ppo env=CartPole algo.recurrent=true bonus=rnd env.num_envs=2 algo.rollout=50 "
    "algo.epochs=1",
    f"algo=rainbow env=Catch {OFF_POLICY}",
    f"-m seed=1,2 launcher.jobs=1 algo=td3 env=Pendulum {OFF_POLICY}",
)
MOST_STEPS_WAITED = 300
MID_WRITE = "SIGKILL during a checkpoint's write"
USUAL_STEPS = {"algo=td3 env=FetchReach": 5_000}
MOST_MEMORY_GROWTH, MOST_SLOWING, MOST_DISK_GROWTH = 1.05, 1.25, 1.2


def start(case: str, folder: Path) -> psutil.Popen:
    given = [*COMMON.split(), *case.split()]
    if "-m" in given:
        given.append(f"hydra.sweep.dir={folder}")
    else:
        given = [f"resume={folder}"] if folder.exists() else [*given, f"hydra.run.dir={folder}"]
    command = [sys.executable, "-m", "rl_train.cli.train", *given]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(case: str, folder: Path) -> None:
    process = start(case, folder)
    if (errors := process.communicate()[1]) or process.returncode:
        raise SystemExit(f"rl-train {case} did not finish cleanly: {errors}")


def logged_steps(folder: Path) -> int:
    return 100 * sum(path.read_bytes().count(b"\n") for path in folder.rglob("metrics.jsonl"))


def unfinished_checkpoints(folder: Path) -> set[Path]:
    return {*folder.glob("checkpoints/.*"), *folder.glob("*/checkpoints/.*")}


def await_write(process: psutil.Popen, folder: Path, stale: set[Path], last_step: int) -> None:
    """Gives up at `last_step`: on a busy machine, a write may be over before we get to look."""
    while process.poll() is None and logged_steps(folder) < last_step:
        for _ in range(50):
            if unfinished_checkpoints(folder) - stale:
                return


def kill(case: str, folder: Path, step: int, rng: random.Random) -> str:
    """Stops the command once it has got to `step`, and says how."""
    step, stale = max(step, logged_steps(folder) + 100), unfinished_checkpoints(folder)
    process = start(case, folder)
    while process.poll() is None and logged_steps(folder) < step:
        time.sleep(0.005)
    if process.poll() is not None:
        raise SystemExit(f"rl-train {case} ended before step {step}: {process.communicate()[1]}")
    family = [process, *process.children(recursive=True)]
    number = rng.choice([signal.SIGKILL] * 4 + [signal.SIGTERM, signal.SIGINT])
    if number == signal.SIGKILL and rng.random() < 0.6:
        await_write(process, folder, stale, step + MOST_STEPS_WAITED)
    else:
        time.sleep(rng.uniform(0, 0.1))
    for member in family[::-1] if number == signal.SIGKILL else [process]:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)
    errors = process.communicate()[1]
    if process.returncode == 0:
        return "too late"
    if process.returncode not in (-signal.SIGKILL, 128 + signal.SIGINT, 128 + signal.SIGTERM):
        raise SystemExit(f"rl-train {case} ended with {process.returncode}: {errors}")
    mid_write = unfinished_checkpoints(folder) - stale
    return MID_WRITE if mid_write else number.name


def contents(folder: Path) -> dict[Any, Any]:
    """All that must not depend on the kills: curves, every policy, and the last state."""
    found: dict[Any, Any] = {}
    for log in folder.rglob("metrics.jsonl"):
        run, lines = log.parent, map(json.loads, log.read_text().splitlines())
        curves = [{k: v for k, v in line.items() if not k.startswith("time/")} for line in lines]
        found[log.relative_to(folder)] = curves
        policies = [*run.glob("*.safetensors"), *(run / "policies").iterdir()]
        for path in [*policies, numbered_files(run / "checkpoints")[-1]]:
            found[path.relative_to(folder)] = {k: v.tobytes() for k, v in load_file(path).items()}
    return {**found, "left over": len(unfinished_checkpoints(folder))}


def soak_kills(scratch: Path, count: int, seed: int) -> bool:
    rng, passed, all_ways = random.Random(seed), True, Counter[str]()
    for number, case in enumerate(CASES):
        alone, killed = scratch / f"alone{number}", scratch / f"killed{number}"
        finish(case, alone)
        moments = rng.sample(range(logged_steps(alone) * 3 // 4), -(-count // len(CASES)))
        ways = Counter(kill(case, killed, step, rng) for step in sorted(moments))
        finish(case, killed)
        equal = contents(killed) == contents(alone)
        print(f"{case}\n  {dict(ways)}: {'equal' if equal else 'DIFFERENT'}", flush=True)
        passed &= equal
        all_ways += ways
    return passed and "too late" not in all_ways and MID_WRITE in all_ways


class Reading(NamedTuple):
    cpu_seconds: float  # not the wall's, so that other work on the machine counts for little
    memory: int
    disk: int


class Gauges(Observer):
    def __init__(self, folder: Path, every: int) -> None:
        self.folder, self.every = folder, every
        self.readings: list[Reading] = []

    def advanced(self, steps: int) -> None:
        if steps >= self.every * (len(self.readings) + 1):
            disk = sum(path.stat().st_size for path in self.folder.rglob("*"))
            memory = psutil.Process().memory_info().rss
            self.readings.append(Reading(time.process_time(), memory, disk))


def soak_long(scratch: Path) -> bool:
    passed = True
    for number, (case, usual) in enumerate(USUAL_STEPS.items()):
        gauges = Gauges(scratch / f"long{number}", usual)
        given = f"{case} steps={10 * usual} replay.capacity={usual} checkpoint.every={usual}"
        given += f" eval.episodes=2 device=cpu device.threads=1 hydra.run.dir={gauges.folder}"
        train_observed(given.split(), None, gauges)
        # By the third reading the replay, the checkpoints and the policies are all at their bound.
        seconds, memory, disk = np.array(gauges.readings[2:]).T
        first, last = np.diff(seconds)[:3].mean(), np.diff(seconds)[-3:].mean()
        print(
            f"{given}\n  memory {memory[0] / 1e6:.0f} to {memory[-1] / 1e6:.0f} MB, "
            f"{usual / first:.0f} to {usual / last:.0f} steps a second, "
            f"disk {disk[0] / 1e6:.1f} to {disk[-1] / 1e6:.1f} MB"
        )
        passed &= bool(memory.max() < MOST_MEMORY_GROWTH * memory[0])
        passed &= bool(last < MOST_SLOWING * first and disk.max() < MOST_DISK_GROWTH * disk[0])
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["kills", "long"])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        passed = args.only == "long" or soak_kills(Path(scratch), args.kills, args.seed)
        passed &= args.only == "kills" or soak_long(Path(scratch))
    print("Passed" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
