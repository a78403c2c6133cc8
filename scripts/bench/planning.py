"""Planning decisions a second on one thread, at default settings unless a row gives others."""

import time

import torch

from rl_train.config.compose import Composer
from rl_train.envs.task import Task
from rl_train.training.build import build_run
from rl_train.training.samplers import open_sampler

PLANNERS = (
    "algo=sac planner=shooting",
    "algo=pets planner.horizon=15",
    "algo=pets planner.horizon=15 planner.compile=true",
    "algo=pets planner=mppi",
    "algo=tdmpc2",
    "algo=tdmpc2 algo.plan.compile=true",
    "algo=muzero",
)
WARM_UP, DECISIONS = 64, 256


def rate(planner: str, envs: int) -> float:
    settings = (
        f"{planner} env=Reacher env.num_envs={envs} device=cpu algo.learning_starts={WARM_UP}"
    )
    config = Composer().compose([*settings.split(), "model.max_steps=1"]).config()
    run = build_run(config, Task(config.env, seed=0), threads=1)
    with open_sampler(config, run) as sampler:
        run.buffer.add(sampler.collect(WARM_UP // envs, run.clock).columns)
        run.clock.steps = WARM_UP
        if "model" in run.trainers:
            run.trainers["model"].catch_up(run.clock)
        sampler.collect(1, run.clock)  # which may compile
        began = time.perf_counter()
        with torch.no_grad():
            sampler.collect(DECISIONS // envs, run.clock)
        return DECISIONS / (time.perf_counter() - began)


if __name__ == "__main__":
    print("| Planner | One environment | Sixteen |\n|---|---|---|")
    for name in PLANNERS:
        print(f"| `{name}` | {rate(name, 1):.0f} | {rate(name, 16):.0f} |", flush=True)
