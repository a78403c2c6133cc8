"""Which of a run's learners are compiled, or replayed as CUDA graphs."""

import logging
import math
from functools import partial

from rl_train.accel.code_cache import why_unavailable
from rl_train.accel.compiled import CompiledUpdates
from rl_train.accel.cuda_graphs import CudaGraphs
from rl_train.config.checked import Config
from rl_train.core.errors import InputError
from rl_train.core.schedule import Clock
from rl_train.core.state import State
from rl_train.training.own_code import own_code
from rl_train.training.run import Run
from rl_train.wiring.trainer import Trainer

# Compiling saves a few milliseconds a step, and takes up to a minute with no cache.
MIN_AUTO_GRADIENT_STEPS = 20_000
EAGER_GRADIENT_STEPS = 5_000  # they last about as long as the compiler does

log = logging.getLogger(__name__)


def compile_updates(config: Config, run: Run, resumed: State | None = None) -> None:
    """The choice changes rounding. So it never depends on timings or the cache, and is resumed."""
    setting, where = config.device.compile, run.device.where
    if setting is False:
        return
    if setting is True and where.type not in ("cpu", "cuda"):
        raise InputError(
            f"device.compile=true is for the CPU and CUDA, and this run is on {where}. "
            "Use device=cpu or device.compile=auto."
        )
    kept = resumed["about"].get("compiled", {}) if resumed else {}
    names = [name for name, trainer in run.trainers.items() if trainer.learner.names_variants]
    if where.type != "cpu":
        names = [n for n in names if where.type == "cuda" and run.trainers[n].learner.cuda_graphs]
    elif setting == "auto":
        names = [n for n in names if (n in kept if resumed else _is_long_enough(run, n))]
    if setting is True and not names:
        log.warning("The update runs eagerly, because with these settings it names no variants.")
    if names and where.type == "cpu" and (reason := why_unavailable()):
        if setting is True:
            raise InputError(f"device.compile=true cannot be used, because {reason}.")
        if resumed:
            log.warning("This run was compiled. It goes on eagerly, because %s.", reason)
        return
    for name in names:
        trainer = run.trainers[name]
        # Any part's builder can reach a learner, and change it as the run goes on.
        own = own_code(trainer.learner, *map(type, run.parts.values()))
        if own and setting == "auto" and name not in kept:
            run.hooks.notes.append(f"{name} is eager for {own}, unless device.compile=true")
        elif where.type == "cuda":
            trainer.accelerator.graphs = CudaGraphs(name, where, compares=bool(own))
        else:
            is_due = partial(_has_made, trainer, EAGER_GRADIENT_STEPS if setting == "auto" else 0)
            compiled = CompiledUpdates(name, kept.get(name, ()), bool(own), is_due)
            trainer.accelerator.compiled = compiled


def end_compilers(run: Run) -> None:
    for trainer in run.trainers.values():
        if trainer.accelerator.compiled:
            trainer.accelerator.compiled.close()


def is_compiled(run: Run) -> bool:
    compiled = (trainer.accelerator.compiled for trainer in run.trainers.values())
    return any(updates and not updates.has_failed for updates in compiled)


def histories(run: Run) -> dict[str, list[str]]:
    """For checkpoints. Each compiled learner keeps its own entry current."""
    compiled = {name: trainer.accelerator.compiled for name, trainer in run.trainers.items()}
    return {name: updates.history for name, updates in compiled.items() if updates}


def _has_made(trainer: Trainer, gradient_steps: int) -> bool:
    return trainer.updates * trainer.learner.gradient_steps >= gradient_steps


def _is_long_enough(run: Run, name: str) -> bool:
    end, trainer = Clock(run.clock.budget), run.trainers[name]
    round_steps = run.rounds.length * run.buffer.envs
    end.steps, end.rounds = end.budget, math.ceil(end.budget / round_steps)
    return trainer.schedule.total(end) * trainer.learner.gradient_steps >= MIN_AUTO_GRADIENT_STEPS
