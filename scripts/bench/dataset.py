"""The time and memory that loading a million transitions takes, on an idle machine."""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from rl_train.config.compose import Composer
from rl_train.demos.buffer import DemoBuffer
from rl_train.demos.config import DemosConfig
from rl_train.envs.task import Task

STEPS, EPISODE_STEPS = 1_000_000, 1000


def write(path: Path) -> None:
    """As D4RL's HalfCheetah files are laid out."""
    rng = np.random.default_rng(0)
    states = rng.standard_normal((STEPS + 1, 17), np.float32)
    np.savez(
        path,
        observations=states[:-1],
        next_observations=states[1:],
        actions=rng.uniform(-1, 1, (STEPS, 6)).astype(np.float32),
        rewards=rng.standard_normal(STEPS, np.float32),
        terminals=np.zeros(STEPS, bool),
        timeouts=np.arange(1, STEPS + 1) % EPISODE_STEPS == 0,
    )


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.npz")
        writer = multiprocessing.get_context("spawn").Process(target=write, args=(path,))
        writer.start()  # elsewhere, so that it leaves this process's peak alone
        writer.join()
        task = Task(Composer().compose(["algo=sac", "env=HalfCheetah"]).config().env, seed=0)
        before, began = peak_megabytes(), time.perf_counter()
        DemoBuffer(path, task, DemosConfig(), None)
        seconds, grown = time.perf_counter() - began, peak_megabytes() - before
        size = path.stat().st_size / 1e6
    print(f"{size:.0f} MB in {seconds:.1f} s. Peak memory grew by {grown / size:.2f} times that.")


if __name__ == "__main__":
    main()
