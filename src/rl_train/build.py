"""Wiring: from checked settings to the parts of a run."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import torch

from rl_train.assembly import Assembly
from rl_train.config.checked import Config
from rl_train.config.compatibility import resolve_parts
from rl_train.core.errors import InputError
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.core.settings import Part
from rl_train.envs.task import Task
from rl_train.nets.device import open_device
from rl_train.replay.settings import Mirroring
from rl_train.runtime import ray_cluster
from rl_train.runtime.collector import Recipe
from rl_train.runtime.machine import usable_cores
from rl_train.runtime.process_link import ProcessLink
from rl_train.runtime.sampler import IdleSampler, InlineSampler, Sampler
from rl_train.runtime.settings import MOST_AUTO_THREADS, RaySettings, WorkerSettings
from rl_train.runtime.workers import Link, WorkerSampler

DEFAULT_CAPACITY = 1_000_000


def choose_threads(config: Config) -> int:
    if config.device.threads != "auto":
        return config.device.threads
    workers = config.sampler.workers if isinstance(config.sampler, WorkerSettings) else 0
    return max(min(usable_cores() - workers, MOST_AUTO_THREADS), 1)


def assemble(config: Config, task: Task, threads: int) -> tuple[Assembly, dict[str, Part]]:
    """The assembled run, and the parts that it was made from."""
    device = open_device(config.device.name, config.device.precision, threads)
    parts, traits = resolve_parts(config, task.traits())
    seed = config.run.seed
    torch.manual_seed(draw_seed(stream(seed, "torch")))
    capacity = config.flat().get("replay.capacity") or min(config.run.steps, DEFAULT_CAPACITY)
    run = Assembly(task, device, seed, Clock(config.run.steps), traits, capacity, config.run.demos)
    for part in (*parts.values(), Mirroring()):
        part.attach(run)
    if run.demos is not None and "demos" not in run.kept:
        raise InputError(
            f"algo={parts['algo'].name} does not use demos=. "
            "These do: algo=bc, bco, gail, gaifo, vdi."
        )
    return run, parts


@contextmanager
def open_sampler(config: Config, run: Assembly) -> Iterator[Sampler]:
    task, settings = run.task, config.sampler
    keeps_info = task.goals is not None and task.goals.reads_info
    recipe = Recipe(config.env, task.spec.to_json(), run.seed, task.has_cost, keeps_info)
    acting = recipe, run.behaviour, run.curriculum
    with ExitStack() as stack:
        sampler: Sampler
        if not run.collects:
            sampler = IdleSampler(None)
        elif isinstance(settings, WorkerSettings):
            link: type[Link] = ProcessLink
            if isinstance(settings, RaySettings):
                stack.enter_context(ray_cluster.connect(settings.address))
                from rl_train.runtime.ray_link import RayLink

                link = RayLink
            sampler = WorkerSampler(*acting, run.round_length, settings.workers, link)
        else:
            sampler = InlineSampler(*acting)
        yield stack.enter_context(closing(sampler))
