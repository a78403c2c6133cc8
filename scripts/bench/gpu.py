"""The workloads of `make bench` on a GPU, in environment steps a second."""

import time

import torch
from rate import WORKS

from rl_train.accel.cuda_graphs import CudaGraphs
from rl_train.config.compose import Composer
from rl_train.envs.task import Task
from rl_train.training.build import build_run
from rl_train.training.samplers import open_sampler


def rates(name: str, precision: str, graphs: bool) -> tuple[float, float]:
    """Environment steps a second: of learning alone, and of the whole loop."""
    work = WORKS[name]
    overrides = [*work.overrides.split(), "device=cuda", f"device.precision={precision}"]
    config = Composer().compose(overrides).config()
    run = build_run(config, Task(config.env, seed=0), threads=1)
    trainer, clock = run.trainers["algo"], run.clock
    if graphs:
        trainer.accelerator.graphs = CudaGraphs("algo", run.device.where)
    sampling = learning = 0.0
    with open_sampler(config, run) as sampler:
        while clock.steps < work.warm_up + work.steps:
            began = time.perf_counter()
            inserted = run.buffer.add(sampler.collect(run.rounds.length, clock).columns)
            clock.steps, clock.rounds = clock.steps + inserted.rows.size, clock.rounds + 1
            sampled = time.perf_counter()
            trainer.catch_up(clock)
            torch.cuda.synchronize()
            if clock.steps > work.warm_up:
                sampling += sampled - began
                learning += time.perf_counter() - sampled
    return work.steps / learning, work.steps / (sampling + learning)


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print("| Work | Learning alone, launched | Learning alone, as graphs | Whole loop |")
    print("|---|---|---|---|")
    for name in WORKS:
        for precision in ("fp32", "bf16")[: 1 if name == "ppo" else 2]:
            figures = rates(name, precision, False)[0], *rates(name, precision, True)
            print(
                f"| {name}, {precision} | {' | '.join(f'{x:.0f}' for x in figures)} |", flush=True
            )
