"""Prints an export's mean return, where torch cannot be imported.

Arguments: FILE TASK KWARGS_AS_JSON FIRST_SEED EPISODES
"""

import importlib
import json
import sys
from typing import Any

import gymnasium
import onnxruntime


def mean_return(path: str, task: str, kwargs: dict[str, Any], seeds: range) -> float:
    session, total = onnxruntime.InferenceSession(path), 0.0
    with gymnasium.make(task, **kwargs) as env:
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
    path, task, kwargs, first, count = sys.argv[1:]
    print(mean_return(path, task, json.loads(kwargs), range(int(first), int(first) + int(count))))
