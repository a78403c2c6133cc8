"""Three trials that are too slow for the tests. Exits with 1 if any finds a fault.

`kills` stops runs and sweeps at random moments, by signals, lost terminals and closed pipes. It
resumes them, and compares them with undisturbed ones.
`faults` does the same to runs whose simulator fails, crashes or hangs.
`long` follows memory, speed and disk use over ten times a run's usual length.
"""

import argparse
import itertools
import json
import os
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
from rl_train.storage.folder import numbered_files
from rl_train.training.display import Observer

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
    f"algo=td3 env=Pendulum {OFF_POLICY} sampler=process sampler.workers=2 env.num_envs=2",
    f"-m seed=1,2 launcher.jobs=1 algo=td3 env=Pendulum {OFF_POLICY}",
)
MAX_STEPS_WAITED = 300
MID_WRITE = "SIGKILL during a checkpoint's write"
HANG_UP, CLOSED_PIPE = "a lost terminal", "a closed pipe, then SIGINT"
# Each case is stopped in these ways, from the first on.
WAYS = (HANG_UP, CLOSED_PIPE, MID_WRITE, "SIGKILL", "SIGTERM", MID_WRITE, "SIGINT", MID_WRITE)
TESTS = Path(__file__).resolve().parents[1] / "tests"
FRAGILE = "env=fragile_envs:Fragile-v0 +eval.env.kwargs.evaluating=true"
FRAGILE_CASES = (
    f"algo=td3 {FRAGILE} {OFF_POLICY} sampler=process",
    f"algo=td3 {FRAGILE} {OFF_POLICY}",
    f"algo=ppo {FRAGILE} env.num_envs=1 algo.rollout=50 algo.epochs=1",
)
# What the simulator does, and the exit status. One that hangs is sent a single SIGTERM.
DEEDS = {"segfault": 1, "sleep": 143, "raise": 1, "deadlock": 143, "nan": 1}
# The evaluator's task first plays the idle baseline's 90 steps or so, which a run can do without.
EVALUATED_AGES = range(100, 108)
USUAL_STEPS = {"algo=td3 env=FetchReach": 5_000}
MAX_MEMORY_GROWTH, MAX_SLOWING, MAX_DISK_GROWTH = 1.05, 1.25, 1.2


def start(case: str, folder: Path, **options: Any) -> psutil.Popen:
    given = [*COMMON.split(), *case.split()]
    if "-m" in given:
        given.append(f"hydra.sweep.dir={folder}")
    else:
        given = [f"resume={folder}"] if folder.exists() else [*given, f"hydra.run.dir={folder}"]
    command = [sys.executable, "-m", "rl_train.cli.train", *given]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen(command, **pipes, **options)


def start_on_terminal(case: str, folder: Path) -> tuple[psutil.Popen, int]:
    """Closing the descriptor that is returned hangs up, as closing a window does."""
    ours, theirs = os.openpty()

    def attach() -> None:
        os.login_tty(theirs)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # even if the soak runs under nohup

    process = start(case, folder, preexec_fn=attach, pass_fds=[theirs])
    os.close(theirs)
    os.set_blocking(ours, False)
    return process, ours


def finish(case: str, folder: Path, **options: Any) -> None:
    process = start(case, folder, **options)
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


def kill(case: str, folder: Path, step: int, way: str, rng: random.Random) -> str:
    """Stops the command once it has got to `step`, and says how."""
    step, stale = max(step, logged_steps(folder) + 100), unfinished_checkpoints(folder)
    process, terminal = (
        start_on_terminal(case, folder) if way == HANG_UP else (start(case, folder), 0)
    )
    if way == CLOSED_PIPE:  # from its first line on, it prints to nobody
        process.stdout.close()
        process.stderr.close()
    while process.poll() is None and logged_steps(folder) < step:
        time.sleep(0.005)
        if terminal:
            with suppress(OSError):
                os.read(terminal, 1 << 16)
    if process.poll() is not None:
        raise SystemExit(f"rl-train {case} ended before step {step} ({way}): {errors_of(process)}")

    family = [process, *process.children(recursive=True)]
    names = {HANG_UP: "SIGHUP", CLOSED_PIPE: "SIGINT", MID_WRITE: "SIGKILL"}
    number = signal.Signals[names.get(way, way)]
    if way == MID_WRITE:
        await_write(process, folder, stale, step + MAX_STEPS_WAITED)
    else:
        time.sleep(rng.uniform(0, 0.1))
    if terminal:
        os.close(terminal)
    else:
        for member in family[::-1] if number == signal.SIGKILL else [process]:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)

    errors = errors_of(process)
    if process.returncode == 0:
        return "too late"
    if process.returncode != (-number if number == signal.SIGKILL else 128 + number):
        raise SystemExit(f"rl-train {case} ended with {process.returncode} ({way}): {errors}")
    if number == signal.SIGKILL:
        return MID_WRITE if unfinished_checkpoints(folder) - stale else number.name
    if fault := fault_after_stop(folder, family[1:]):
        raise SystemExit(f"rl-train {case} was stopped by {way}, and {fault}")
    return way


def errors_of(process: psutil.Popen) -> str:
    """Waits for its end."""
    errors = "" if process.stderr.closed else process.communicate()[1]
    process.wait()
    return errors


def fault_after_stop(folder: Path, children: list[psutil.Process]) -> str | None:
    for path in folder.rglob("summary.json"):
        summary = json.loads(path.read_text())
        saved = (
            summary["status"] == "interrupted" and summary["checkpoint_step"] == summary["steps"]
        )
        if not saved and summary["status"] != "finished":
            return f"{path} says {summary}"
    for child in psutil.wait_procs(children, timeout=5)[1]:
        with suppress(psutil.NoSuchProcess):
            if child.status() != psutil.STATUS_ZOMBIE:
                return f"{child.cmdline()} is still running"
    return None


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
        stops = sorted(zip(moments, itertools.cycle(WAYS)))
        ways = Counter(kill(case, killed, step, way, rng) for step, way in stops)
        finish(case, killed)
        equal = contents(killed) == contents(alone)
        print(f"{case}\n  {dict(ways)}: {'equal' if equal else 'DIFFERENT'}", flush=True)
        passed &= equal
        all_ways += ways
    return passed and "too late" not in all_ways and MID_WRITE in all_ways


def suffer(case: str, folder: Path, deed: str, cue: dict[str, Any], **options: Any) -> None:
    """Runs the command until its simulator does the deed."""
    cue_file, sign = folder.parent / "cue.json", folder.parent / "failed_in"
    cue_file.write_text(json.dumps({"deed": deed, "seed": None, "signalled": False, **cue}))
    sign.unlink(missing_ok=True)
    process, children = start(case, folder, **options), []
    while process.poll() is None and not sign.exists():
        time.sleep(0.05)
    if DEEDS[deed] == 128 + signal.SIGTERM and process.poll() is None:
        children = process.children(recursive=True)
        process.terminate()
    errors = errors_of(process)
    cue_file.unlink()

    dies = deed == "segfault" and (cue["evaluating"] or "sampler=process" not in case)
    if process.returncode != (-signal.SIGSEGV if dies else DEEDS[deed]):
        raise SystemExit(f"rl-train {case} ended with {process.returncode} ({deed}): {errors}")
    summary = json.loads((folder / "summary.json").read_text())
    if not dies and summary["checkpoint_step"] != summary["steps"]:
        raise SystemExit(f"rl-train {case} lost work ({deed}): {summary}")
    if children and (fault := fault_after_stop(folder, children)):
        raise SystemExit(f"rl-train {case} hung ({deed}), and {fault}")


def soak_faults(scratch: Path, count: int, seed: int) -> bool:
    rng, passed = random.Random(seed), True
    options = {"cwd": scratch, "env": {**os.environ, "PYTHONPATH": str(TESTS)}}
    for number, case in enumerate(FRAGILE_CASES[:count]):
        alone, troubled = scratch / f"sound{number}", scratch / f"troubled{number}"
        finish(case, alone, **options)
        deeds = list(itertools.islice(itertools.cycle(DEEDS), -(-count // len(FRAGILE_CASES))))
        for index, deed in enumerate(deeds):
            # Never twice in one place, where a resume would rightly take other episodes.
            evaluating = index == number + 2
            age = rng.choice(EVALUATED_AGES) if evaluating else rng.randrange(250, STEPS // 8)
            suffer(case, troubled, deed, {"age": age, "evaluating": evaluating}, **options)
        finish(case, troubled, **options)
        equal = contents(troubled) == contents(alone)
        print(f"{case}\n  {deeds}: {'equal' if equal else 'DIFFERENT'}", flush=True)
        passed &= equal
    return passed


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
        passed &= bool(memory.max() < MAX_MEMORY_GROWTH * memory[0])
        passed &= bool(last < MAX_SLOWING * first and disk.max() < MAX_DISK_GROWTH * disk[0])
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["kills", "faults", "long"])
    parser.add_argument("--kills", type=int, default=len(CASES) * len(WAYS))
    parser.add_argument("--faults", type=int, default=len(FRAGILE_CASES) * len(DEEDS))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trials = {
            "kills": lambda: soak_kills(Path(scratch), args.kills, args.seed),
            "faults": lambda: soak_faults(Path(scratch), args.faults, args.seed),
            "long": lambda: soak_long(Path(scratch)),
        }
        results = [trial() for name, trial in trials.items() if args.only in (None, name)]
    passed = all(results)
    print("Passed" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
