"""Prints an export's mean return, where torch cannot be imported: FILE TASK FIRST_SEED EPISODES."""

import importlib
import sys

import gymnasium
import onnxruntime


def mean_return(path: str, task: str, seeds: range) -> float:
    session, total = onnxruntime.InferenceSession(path), 0.0
    with gymnasium.make(task) as env:
        for seed in seeds:
            observation, ended = env.reset(seed=seed)[0], False
            while not ended:
                given = {one.name: observation[one.name][None] for one in session.get_inputs()}
                observation, reward, *endings, _ = env.step(session.run(None, given)[0][0])
                total, ended = total + float(reward), any(endings)
    return total / len(seeds)


if __name__ == "__main__":
    sys.modules["torch"] = None  # type: ignore[assignment]
    importlib.import_module("rl_train")  # registers the tasks
    path, task, first, count = sys.argv[1:]
    print(mean_return(path, task, range(int(first), int(first) + int(count))))
