"""Which of a run's learners are compiled."""

import logging
import math

from rl_train.config.checked import Config
from rl_train.core.errors import InputError
from rl_train.core.schedule import Clock
from rl_train.core.state import State
from rl_train.ops.code_cache import why_unavailable
from rl_train.ops.compiled import CompiledUpdates
from rl_train.training.run import Run

# Compiling saves one or two milliseconds a step, and takes up to a minute or two with no cache.
MIN_AUTO_GRADIENT_STEPS = 40_000

log = logging.getLogger(__name__)


def compile_updates(config: Config, run: Run, resumed: State | None = None) -> None:
    """The choice changes rounding. So it never depends on timings or the cache, and is resumed."""
    setting, on_cpu = config.device.compile, run.device.where.type == "cpu"
    kept = resumed["about"].get("compiled", {}) if resumed else {}
    if setting == "auto":
        names = list(kept) if resumed else _long_enough(config, run)
    else:
        names = list(run.trainers) if setting else []
    names = [name for name in names if run.trainers[name].learner.names_variants]
    if setting is True and not on_cpu:
        raise InputError(
            f"device.compile=true is for the CPU, and this run is on {run.device.where}. "
            "Use device=cpu or device.compile=auto."
        )
    if setting is True and not names:
        log.warning("The update runs eagerly, because with these settings it names no variants.")
    if not (names and on_cpu):
        return
    if reason := why_unavailable():
        if setting is True:
            raise InputError(f"device.compile=true cannot be used, because {reason}.")
        if resumed:
            log.warning("This run was compiled. It goes on eagerly, because %s.", reason)
        return
    for name in names:
        run.trainers[name].accelerator.compiled = CompiledUpdates(name, kept.get(name, {}))


def histories(run: Run) -> dict[str, dict[str, list[str]]]:
    """For checkpoints. Each compiled learner keeps its own entry current."""
    compiled = {name: trainer.accelerator.compiled for name, trainer in run.trainers.items()}
    return {name: updates.history for name, updates in compiled.items() if updates}


def _long_enough(config: Config, run: Run) -> list[str]:
    end = Clock(run.clock.budget)
    round_steps = run.rounds.length * run.buffer.envs
    end.steps, end.rounds = end.budget, math.ceil(end.budget / round_steps)
    return [
        name
        for name, trainer in run.trainers.items()
        if trainer.schedule.total(end) * trainer.learner.gradient_steps >= MIN_AUTO_GRADIENT_STEPS
    ]
