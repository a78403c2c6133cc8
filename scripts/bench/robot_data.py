"""The CPU time and memory of loading a million LeRobot frames, and of an exported flow policy."""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import psutil
from dataset import peak_megabytes

import rl_train
import rl_train.demos.lerobot
from rl_train.cli.export import main as export
from rl_train.config.compose import Composer
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import Examples
from rl_train.nets.policy import RandomPolicy
from rl_train.training.build import open_task

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from robot_datasets import random_episodes, write_lerobot

EPISODES, STEPS, JOINTS = 2500, 400, 14  # as two ALOHA arms record them


def write(folder: Path, version: str) -> None:
    episodes = random_episodes([STEPS] * EPISODES, state=(JOINTS,))
    for episode in episodes:
        episode["actions"] = episode["observations"]["state"][1:]
    write_lerobot(folder, episodes, version, per_file=EPISODES)


def load(folder: Path) -> None:
    def read(selection: DemosConfig) -> None:
        limit = f"algo.demos.max_episodes={selection.max_episodes}"
        task = open_task(Composer().compose(["env=none", f"demos={folder}", limit]).config())
        Examples(folder, RandomPolicy(task.spec), selection, task)

    read(DemosConfig(max_episodes=1))  # so that the libraries' own code is not counted
    before, began = psutil.Process().memory_info().rss / 1e6, time.process_time()
    read(DemosConfig(max_episodes=EPISODES))
    seconds, size = time.process_time() - began, EPISODES * STEPS * 2 * JOINTS * 4 / 1e6
    print(
        f"LeRobot {folder.name}: {size:.0f} MB of states and actions in {seconds:.1f} s. Peak "
        f"memory grew by {(peak_megabytes() - before) / size:.2f} times that."
    )


def decide(folder: Path) -> None:
    episodes = random_episodes([20] * 2, state=(JOINTS,), camera=(64, 64, 3))
    for episode in episodes:
        episode["actions"] = episode["observations"]["state"][1:]
    given = ["env=none", f"demos={write_lerobot(folder / 'small', episodes)}", "steps=1"]
    for name, keys in {"states": "[observation.state]", "camera": "all"}.items():
        run = rl_train.train([*given, f"algo.actor.keys={keys}", f"hydra.run.dir={folder / name}"])
        export([str(run.run_dir), path := str(folder / f"{name}.onnx")])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        types = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8, "tensor(int64)": np.int64}
        inputs = {i.name: np.zeros([1, *i.shape[1:]], types[i.type]) for i in session.get_inputs()}
        began = time.process_time()
        for _ in range(500):
            session.run(None, inputs)
        print(f"One decision from {name}: {2 * (time.process_time() - began):.2f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for version in ("v2.1", "v3.0"):
            folder = Path(scratch, version)
            for job, arguments in ((write, (folder, version)), (load, (folder,))):
                process = multiprocessing.get_context("fork").Process(target=job, args=arguments)
                process.start()  # each has a peak of its own
                process.join()
        decide(Path(scratch))


if __name__ == "__main__":
    main()
