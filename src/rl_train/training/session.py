"""One run, from its composed settings to its closing summary."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from rl_train.config.checked import Config
from rl_train.config.compose import Composed
from rl_train.config.saved import save_settings
from rl_train.core.errors import RunError, describe
from rl_train.envs.adapters.normalised import refuse_normalised_observations
from rl_train.envs.opengl import choose_opengl
from rl_train.envs.sharing import check_separate_instances
from rl_train.evaluation.evaluator import Evaluator, evaluation_envs
from rl_train.evaluation.loading import require_same_spaces
from rl_train.evaluation.video import EvaluationVideo
from rl_train.storage import folder
from rl_train.system.machine import usable_cores
from rl_train.system.output import unfailing_output
from rl_train.system.signals import StopRequest, stop_is_due
from rl_train.system.stuck import Stuck
from rl_train.training import compiling, description, resuming, trackers
from rl_train.training.build import build_run, open_task
from rl_train.training.callbacks import Callback, Callbacks
from rl_train.training.checkpoints import Checkpointer
from rl_train.training.display import Observer
from rl_train.training.endings import failing_to_start, summarising
from rl_train.training.evaluations import Evaluations
from rl_train.training.faults import Faults, latest_fault
from rl_train.training.logger import Logger
from rl_train.training.loop import Loop
from rl_train.training.plan import lags, learner_threads
from rl_train.training.policies import PolicyFiles
from rl_train.training.provenance import provenance
from rl_train.training.run import Run
from rl_train.training.samplers import open_sampler
from rl_train.training.snapshot import Merged, Snapshot
from rl_train.training.spare_workers import SpareWorkers
from rl_train.training.stopping import StopCondition
from rl_train.training.warm_start import warm_start
from rl_train.training.watch import Watch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    run_dir: Path
    summary: dict[str, Any]  # the content of summary.json


def run_training(
    job: Composed,
    observer: Observer,
    resume: bool = False,
    workers: SpareWorkers | None = None,
    callbacks: Sequence[Callback] = (),
) -> Result:
    """Trains in `job.run_dir`. Bad settings leave no trace there."""
    workers = workers or SpareWorkers(usable_cores())
    with unfailing_output(), folder.run_log() as open_log, StopRequest() as stop:
        run = partial(_run, job, observer, resume, workers, callbacks, open_log, stop)
        stop.waits.deadline = time.perf_counter() + 60 * (job.config().run.max_minutes or math.inf)
        earlier = latest_fault(job.run_dir)
        with stop.watched(str(job.run_dir / folder.FAULT)):
            try:
                return _closing(run, stop)
            except RunError as error:
                fault = latest_fault(job.run_dir)
                if not (resume and fault and fault != earlier and fault.recurs) or stop_is_due():
                    raise
                log.info("Starting again after: %s", error)
            return _closing(run, stop)


def _closing(run: Callable[[ExitStack], Result], stop: StopRequest) -> Result:
    """What an environment does as it closes changes nothing about how the run ended."""
    outcome: Result | BaseException | None = None
    try:
        with ExitStack() as stack:
            try:
                outcome = run(stack)
            except BaseException as error:
                outcome = error
    except (Exception, SystemExit, Stuck) as error:
        log.warning("The run had ended when its environment closed: %s", describe(error))
    if isinstance(outcome, Result):
        return outcome
    assert outcome is not None
    if isinstance(outcome, SystemExit):
        raise RunError(describe(outcome)) from outcome
    raise stop.explained(outcome)


def _run(
    job: Composed,
    observer: Observer,
    resume: bool,
    workers: SpareWorkers,
    given_callbacks: Sequence[Callback],
    open_log: Callable[[Path], None],
    stop: StopRequest,
    stack: ExitStack,
) -> Result:
    stack.callback(workers.close)
    began = time.perf_counter()
    config, run_dir = job.config(), job.run_dir
    stop.waits.is_starting = True
    starting = partial(failing_to_start, job, resume, open_log)
    trackers.require_installed(config.run.logger)
    callbacks = Callbacks(config.run.callbacks, given_callbacks)
    state = None
    if resume:
        stack.enter_context(folder.locked(run_dir))
        state = resuming.checked_state(run_dir, config)
        if state and (summary := resuming.finished_summary(run_dir, config, state)):
            return Result(run_dir, summary)
    else:
        folder.require_unused(run_dir)

    # The thread count changes rounding, so a resumed run keeps the one that it had.
    kept_threads = state["about"]["threads"] if state else None
    threads = kept_threads if config.device.threads == "auto" else None
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    stack.callback(torch.set_flush_denormal, False)
    if config.run.eval.video:
        choose_opengl()  # before the task imports MuJoCo
    with starting(Exception):
        stored = state["about"]["spaces"] if state else None
        task = stack.enter_context(closing(open_task(config, stored)))
    with starting(RunError):
        check_separate_instances(task, config.run.seed)
        threads = threads or learner_threads(config, workers.cores, bool(task.spec.obs.images))
        run = build_run(config, task, threads)
        run.hooks.notes.extend([str(job.pick)] if job.pick else [])
        if config.run.init is not None and state is None:
            run.hooks.notes.append(warm_start(run, config.run.init))
        compiling.compile_updates(config, run, state)
        stack.callback(compiling.end_compilers, run)
        logger = Logger(run_dir, run, description.facts(config, run), began)
        loop = _open_loop(config, run, logger, observer, callbacks, workers, stop, stack)

    if not resume:
        stack.enter_context(folder.locked(run_dir))
        folder.require_unused(run_dir)  # again, now that nobody else can take it
    open_log(run_dir)
    loop.faults.open(resume)
    stack.callback(loop.faults.close)
    with starting(RunError):
        resuming.restore(loop, config, state)
    loop.checkpoints.step = run.clock.steps if state else None
    logger.facts |= provenance(task, run_dir, run.clock.steps)
    del state  # it is as large as the replay buffer
    stop.waits.is_starting, stop.waits.can_leave = False, lambda: loop.at_rest is not None
    save_settings(job)
    loop.checkpoints.rewind(run.clock.steps)
    loop.policies.rewind(run.clock.steps)
    logger.open(hparams := description.hparams(job, config))
    stack.callback(logger.logs.close)
    with _reporting(loop, config, hparams), summarising(loop):
        if loop.checkpoints.step is None:
            loop.checkpoints.save(0)  # so that a checkpoint stands however the run ends
        observer.started(description.panel(config, run, run_dir), run.clock.steps, run.clock.budget)
        stack.callback(observer.ended)
        callbacks.call("on_start", run.clock.steps, run_dir)
        loop.train()
    summary = folder.read_summary(run_dir) or {}
    observer.concluded(summary.get("findings", []))
    return Result(run_dir, summary)


def _open_loop(
    config: Config,
    run: Run,
    logger: Logger,
    observer: Observer,
    callbacks: Callbacks,
    workers: SpareWorkers,
    stop: StopRequest,
    stack: ExitStack,
) -> Loop:
    """Opens the environments, and writes nothing yet."""
    settings, run_dir = config.run, logger.run_dir
    sampler = stack.enter_context(open_sampler(config, run, workers))
    eval_envs, evaluator = [], None
    how = settings.eval.max_steps, settings.eval.deterministic
    if run.task.is_simulated:
        eval_envs = stack.enter_context(
            evaluation_envs(
                config.eval_env, run.policy, settings.eval.episodes, run.seed, fast=True
            )
        )
        own_keys = settings.eval.env.kwargs
        evaluator = Evaluator(eval_envs, how[0], deterministic=how[1], own_keys=own_keys)
    if config.eval_env != config.env:
        require_same_spaces(run.policy, eval_envs[0].env, "eval.env")
        if not run.task.is_resumed:
            refuse_normalised_observations(eval_envs[0].env)
    if settings.eval.video:
        video = EvaluationVideo(config.eval_env, run.policy, run.hooks.captions, run.seed, *how)
        run.hooks.reporters.append(stack.enter_context(closing(video)))

    policies = PolicyFiles(run_dir, run)
    evaluations = Evaluations(settings, run, evaluator, policies)
    end = StopCondition(run.clock, settings.eval.stop_at, stop.waits.deadline)
    watch = Watch(run, run_dir, evaluations, end)
    about = {
        "settings": config.flat(),
        "spaces": run.task.spec.to_json(),
        "threads": torch.get_num_threads(),
        "compiled": compiling.histories(run),
    }
    # These names are part of the checkpoint's format.
    stateful = {
        "clock": run.clock,
        "sampler": sampler,
        **run.checkpointed,
        **{f"jobs/{name}": one for name, one in run.trainers.items()},
        "recorder": Merged(evaluations, logger, end, watch),
    }
    snapshot = Snapshot(stateful, run.device.where, about)
    checkpoints = Checkpointer(run_dir, snapshot, settings.checkpoint)
    parts = sampler, evaluations, logger, policies, checkpoints, end, watch, observer, callbacks
    may_stop = observer.may_stop or settings.eval.stop_at is not None or bool(callbacks.all)
    overlaps = lags(config) and not (may_stop or run.policy.plans)
    return Loop(run, settings, *parts, Faults(run_dir), stop, overlaps)


@contextmanager
def _reporting(loop: Loop, config: Config, hparams: dict[str, Any]) -> Iterator[None]:
    """Sends the metrics to any tracker and callbacks, and then tells them how the run ended."""
    logger, callbacks, service = loop.logger, loop.callbacks, config.run.logger
    run_dir, tracker = logger.run_dir, None
    ids = dict((folder.read_summary(run_dir) or {}).get("logger_ids", {}))
    if service != "none":
        about = trackers.About(run_dir, config.run.name or run_dir.name, hparams, ids.get(service))
        tracker = trackers.Tracker(service, about, ids)
        logger.listeners.append(tracker.write)
    logger.facts |= {"logger_ids": ids} if ids or tracker else {}
    logger.listeners.append(partial(callbacks.call, "on_metrics"))
    try:
        yield
    finally:
        summary = folder.read_summary(run_dir) or {}
        if tracker is not None:
            tracker.close(summary.get("status", "failed"))
        callbacks.call("on_end", loop.run.clock.steps, summary)
    if callbacks.failure:
        raise callbacks.failure
