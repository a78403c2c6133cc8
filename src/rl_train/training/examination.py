"""Examining a task and the run that it would get, without training: what `rl-check` does."""

import itertools
import logging
import math
import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from rl_train.config.checked import Config
from rl_train.config.compose import Composed
from rl_train.core.errors import InputError
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.envs.sharing import check_separate_instances
from rl_train.envs.task import Task
from rl_train.findings import probes
from rl_train.findings.diagnosis import diagnose
from rl_train.findings.evidence import Evidence
from rl_train.findings.tallies import Experience
from rl_train.sampling.sampler import Sampler
from rl_train.system.machine import usable_cores
from rl_train.training import description
from rl_train.training.build import build_run, open_task
from rl_train.training.plan import learner_threads
from rl_train.training.run import Run
from rl_train.training.samplers import open_sampler
from rl_train.wiring.trainer import Trainer

SECONDS, STEPS = 2.0, 10_000  # each probe ends at the first of these
RANDOM_EPISODES, NEEDED_STEPS = 20, 1_000
TIMED_STEPS, TIMED_UPDATES = 200, 20

log = logging.getLogger(__name__)


def examine(job: Composed) -> dict[str, Any]:
    """Writes no file."""
    config = job.config()
    with closing(open_task(config, None)) as task:
        if not task.is_simulated:
            raise InputError("env=none has no simulator to examine.")
        check_separate_instances(task, config.run.seed)
        threads = learner_threads(config, usable_cores(), bool(task.spec.obs.images))
        run = build_run(config, task, threads)
        run.hooks.notes.extend([str(job.pick)] if job.pick else [])
        with task.first_steps():
            probed = _probe(task, config.run.seed)
        return {
            "env": config.env.name,
            "observation_space": str(task.spec.obs.space),
            "action_space": str(task.spec.action.space),
            "time_limit": task.horizon,
            "algo": run.parts["algo"].name,
            "parts": description.panel(config, run, job.run_dir)["parts"],
            "settings": config.flat(),
            "estimated_seconds": _estimate(config, run),
            **probed,
        }


def _limit(needed: int = 0) -> probes.Stepping:
    """A slow simulator gets longer for the `needed` steps."""
    began, has_steps, is_short = time.perf_counter(), probes.at_most(STEPS), probes.at_most(needed)
    return lambda: has_steps() and time.perf_counter() - began < SECONDS * (5 if is_short() else 1)


def _probe(task: Task, seed: int) -> dict[str, Any]:
    """A single instance may be a robot: it plays one idle episode, and one at random."""
    env, rng, is_robot = task.spare, stream(seed, "examining"), task.settings.single_instance
    random = partial(probes.random_actions, task.spec.action, rng)
    goals, reach = probes.goal_facts(task)
    baseline = probes.baseline(env, rng, 1 if is_robot else probes.IDLE_EPISODES, _limit)
    seen = Experience(reach)

    def play(holds: Iterable[int], needed: int = 0) -> None:
        goes_on = _limit(needed)
        for hold in itertools.takewhile(lambda _: goes_on(), holds):
            list(probes.play(env, draw_seed(rng), random(hold), goes_on, seen))

    began = time.perf_counter()
    play([1] * (1 if is_robot else RANDOM_EPISODES))
    speed = seen.steps / (time.perf_counter() - began)
    at_random = probes.scores(seen.episodes) if seen.episodes else None
    if not is_robot:
        play(itertools.cycle(probes.HOLDS), NEEDED_STEPS - seen.steps)
    return {
        "steps_per_second": speed,
        "idle": probes.scores(baseline.idle) if baseline.idle else None,
        "random": at_random,
        "findings": diagnose(Evidence(seen, task.horizon, goals, baseline)),
    }


def _estimate(config: Config, run: Run) -> float | None:
    """From a few rounds and updates, neither compiled nor overlapped. None if they cannot tell."""
    if config.env.single_instance:
        return None
    end = Clock(run.clock.budget)
    end.steps = end.budget
    end.rounds = math.ceil(end.budget / (run.rounds.length * run.buffer.envs))
    with open_sampler(config, run) as sampler:
        if (step_seconds := _collect(run, sampler)) is None:
            return None
    try:
        learning = sum(_learning_seconds(trainer, run, end) for trainer in run.trainers.values())
    except Exception:  # a learner may need more steps than these
        log.debug("The updates could not be timed.", exc_info=True)
        return None
    return end.steps * step_seconds + learning


def _collect(run: Run, sampler: Sampler) -> float | None:
    """The seconds that a step takes."""
    clock, length, began = run.clock, run.rounds.length, time.perf_counter()
    while run.rounds.collects and clock.steps < max(TIMED_STEPS, run.task.horizon or 0):
        left = began + 3 * SECONDS - time.perf_counter()
        if left <= 0 or not sampler.advance(length, clock, left):
            break
        inserted = run.buffer.add(sampler.collect(length, clock).columns)
        clock.steps, clock.rounds = clock.steps + inserted.rows.size, clock.rounds + 1
        for listener in run.hooks.on_insert:
            listener(inserted)
    if not run.rounds.collects:
        return 0.0
    return (time.perf_counter() - began) / clock.steps if clock.steps else None


class _Count(NamedTuple):
    updates: int

    def total(self, clock: Clock) -> int:
        return self.updates


def _learning_seconds(trainer: Trainer, run: Run, end: Clock) -> float:
    updates, goes_on, times = trainer.schedule.total(end), _limit(), [0.0]
    while trainer.updates < min(updates, TIMED_UPDATES) and goes_on():
        trainer.schedule, began = _Count(trainer.updates + 1), time.perf_counter()
        trainer.catch_up(run.clock)
        times.append(time.perf_counter() - began)
    later = times[len(times) // 2 :]  # the first ones set things up
    return updates * sum(later) / len(later)
