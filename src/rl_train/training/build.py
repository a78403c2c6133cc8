"""From checked settings to the parts of a run."""

import logging
from typing import Any

import torch

from rl_train.config.checked import Config
from rl_train.config.compatibility import algorithms_that_give, resolve_parts
from rl_train.core.errors import InputError
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.core.spec import Spec
from rl_train.demos.config import DemosConfig
from rl_train.demos.mixing import mix_demonstrations
from rl_train.demos.unsimulated import Unsimulated, keys_read, spec_of_data
from rl_train.envs.make import NO_ENV
from rl_train.envs.task import Task
from rl_train.evaluation.evaluator import warn_if_deterministic
from rl_train.nets.device import open_device
from rl_train.nets.round_trip import require_round_trip
from rl_train.replay.config import DEMO_SHARE
from rl_train.training.goal_checks import (
    check_goal_rules,
    drop_stateful_relabelling,
    require_precision,
)
from rl_train.training.run import Run
from rl_train.wiring.wiring import Wiring

DEFAULT_CAPACITY = 1_000_000

log = logging.getLogger(__name__)


def open_task(config: Config, stored: dict[str, Any] | None = None) -> Task:
    """`stored` are the spaces in a checkpoint."""
    env, algo = config.env, config.parts["algo"]
    if env.id != NO_ENV:
        return Task(env, config.run.seed, stored=stored)
    if stored is not None:
        return Unsimulated(env, Spec.from_json(stored), is_resumed=True)
    if "offline" not in algo.gives():
        raise InputError(
            f"algo={algo.name} learns by playing a task, and env=none has no simulator. These "
            f"need none: algo={', '.join(algorithms_that_give('offline'))}."
        )
    keys, selection = keys_read(algo.model_dump()), getattr(algo, "demos", DemosConfig())
    return Unsimulated(env, spec_of_data(config.run.demos, env, keys, selection))


def build_run(config: Config, task: Task, threads: int) -> Run:
    device = open_device(config.device.name, config.device.precision, threads)
    require_precision(task)
    given = {"pretrained": config.run.init, "demos": config.run.demos}
    parts, traits = resolve_parts(config, task.traits() | {name for name in given if given[name]})
    notes = drop_stateful_relabelling(config, task, parts, traits)
    seed, clock = config.run.seed, Clock(config.run.steps)
    torch.manual_seed(draw_seed(stream(seed, "torch")))
    capacity = config.flat().get("replay.capacity") or min(config.run.steps, DEFAULT_CAPACITY)
    wiring = Wiring(task, device, seed, clock, traits, capacity, config.run.demos)
    wiring.hooks.notes.extend(notes)
    for part in (*parts.values(), config.env):
        part.attach(wiring)

    if config.run.demos is not None and "demos" not in wiring.checkpointed:
        if "mixes_demos" not in traits:
            takers = {*algorithms_that_give("uses_demos"), *algorithms_that_give("mixes_demos")}
            raise InputError(
                f"algo={parts['algo'].name} does not use demos=. "
                f"These do: algo={', '.join(sorted(takers))}."
            )
        mix_demonstrations(wiring, config.flat().get("replay.demo_share", DEMO_SHARE))
    for finish in wiring.hooks.on_built:
        finish()
    check_goal_rules(wiring, parts)
    require_round_trip(wiring.policy)
    if task.spec.obs.mask_size and not wiring.policy.obeys_masks:
        raise InputError(
            f"env={config.env.name} has action masks, which a {wiring.policy.kind} policy cannot "
            "obey. To ignore them, set env.action_masks=false."
        )
    if task.offers_masks:
        wiring.hooks.notes.append(f"action masks {'on' if task.spec.obs.mask_size else 'ignored'}")
    if not config.run.eval.deterministic:
        warn_if_deterministic(wiring.policy, "eval.deterministic=false")
    for warning in filter(None, [*notes, task.irreproducibility, task.missing_info()]):
        log.warning("%s", warning)
    return Run.of(wiring, parts)
