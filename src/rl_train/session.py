"""One run, from its composed settings to its closing summary."""

import logging
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from rl_train.assembly import Assembly
from rl_train.build import assemble, choose_threads, open_sampler
from rl_train.config.checked import Config
from rl_train.config.compose import Composed
from rl_train.config.saved import require_same_settings, save_settings
from rl_train.core.errors import InputError, RunError, describe
from rl_train.core.settings import Part
from rl_train.core.state import State
from rl_train.envs.episode import FlatEnv
from rl_train.envs.task import Task, make_stock_env
from rl_train.runtime import folder, loop
from rl_train.runtime.checkpoints import load_checkpoint
from rl_train.runtime.display import Observer
from rl_train.runtime.evaluator import Evaluator
from rl_train.runtime.opengl import choose_opengl
from rl_train.runtime.recorder import Recorder
from rl_train.runtime.signals import StopRequest
from rl_train.runtime.snapshot import Snapshot
from rl_train.runtime.video import EvaluationVideo

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    run_dir: Path
    summary: dict[str, Any]  # the content of summary.json


def run_job(job: Composed, observer: Observer, resume: bool = False) -> Result:
    """Trains in `job.run_dir`. Bad settings leave no trace there."""
    began = time.perf_counter()
    config, run_dir = job.config(), job.run_dir
    with ExitStack() as stack:
        stop = stack.enter_context(StopRequest())
        state = None
        if resume:
            stack.enter_context(folder.locked(run_dir))
            state = load_checkpoint(run_dir / "checkpoints")
            if state is not None:
                require_same_settings(state["about"]["settings"], config)
            if (summary := _nothing_left_to_do(run_dir, config, state)) is not None:
                return Result(run_dir, summary)
        else:
            _require_unused(run_dir)

        # The thread count changes rounding, so a resumed run keeps the one that it had.
        kept_threads = state["about"]["threads"] if state else None
        threads = kept_threads if config.device.threads == "auto" else None
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_flush_denormal, False)
        if config.run.eval.video:
            choose_opengl()  # before the task imports MuJoCo
        task = stack.enter_context(closing(_open_task(job, config, resume)))
        run, parts = assemble(config, task, threads or choose_threads(config))
        sampler = stack.enter_context(open_sampler(config, run))
        eval_env = FlatEnv(stack.enter_context(make_stock_env(config.env)), task.spec)
        if config.run.eval.video:
            video = EvaluationVideo(run, config.run.eval.max_steps)
            run.reporters.append(stack.enter_context(closing(video)))

        about = {
            "settings": config.flat(),
            "spaces": task.spec.to_json(),
            "threads": torch.get_num_threads(),
        }
        jobs = {f"jobs/{name}": one for name, one in run.jobs.items()}
        stateful = {"clock": run.clock, "sampler": sampler, **run.kept, **jobs}
        snapshot = Snapshot(stateful, run.device.where, about)
        evaluator = Evaluator(eval_env, config.run.eval.max_steps)
        recorder = Recorder(run_dir, config.run, run, evaluator, snapshot, observer)
        stateful["recorder"] = recorder

        if not resume:
            stack.enter_context(folder.locked(run_dir))
            _require_unused(run_dir)  # again, now that nobody else can take it
        stack.enter_context(folder.logging_to(run_dir))
        if state is not None:
            _restore(snapshot, recorder, state, config)
            del state  # it is as large as the replay
        save_settings(job)
        recorder.open(_facts(config, run, parts), _hparams(job, config), began)
        stack.callback(_close_logs, recorder)
        observer.started(_panel(config, run, parts, run_dir), run.clock.steps, run.clock.budget)
        stack.callback(observer.ended)

        try:
            loop.train(run, sampler, recorder, stop)
        except KeyboardInterrupt:
            recorder.summarise("interrupted")
            raise
        except Exception as error:
            log.debug("The run failed.", exc_info=True)
            with suppress(OSError):
                recorder.summarise("failed", describe(error))
            if isinstance(error, RunError):
                raise
            raise RunError(f"{describe(error)}. See {run_dir / folder.LOG}") from error
        recorder.summarise("finished")
        return Result(run_dir, folder.read_summary(run_dir) or {})


def _require_unused(run_dir: Path) -> None:
    if folder.holds_run(run_dir):
        raise InputError(
            f"{run_dir} already holds a run. Continue it with resume={run_dir}, or choose another "
            "hydra.run.dir."
        )


def _open_task(job: Composed, config: Config, resume: bool) -> Task:
    """A task that fails on its first steps is a failed run, with a summary and a traceback."""
    try:
        return Task(config.env)
    except InputError:
        raise
    except Exception as error:
        if not resume:
            with folder.locked(job.run_dir), folder.logging_to(job.run_dir):
                save_settings(job)
                log.debug("The run failed.", exc_info=True)
                nothing_done = {"steps": 0, "updates": 0, "wall_seconds": 0.0, "eval": None}
                failure = {"status": "failed", "error": describe(error), "hardware": {}}
                folder.write_summary(job.run_dir, {**failure, **nothing_done, **_identity(config)})
        raise RunError(describe(error)) from error


def _nothing_left_to_do(
    run_dir: Path, config: Config, state: State | None
) -> dict[str, Any] | None:
    summary = folder.read_summary(run_dir) or {}
    if state is not None and config.run.steps < min(
        summary.get("budget", 0), summary.get("steps", 0)
    ):
        raise InputError(
            f"steps={config.run.steps} is less than the {summary['steps']} that {run_dir} has "
            "already taken. Resuming can only extend a run."
        )
    same_stop = state and state["about"]["settings"]["eval.stop_at"] == config.run.eval.stop_at
    finished = summary.get("status") == "finished"
    return summary if finished and same_stop and summary["budget"] == config.run.steps else None


def _restore(snapshot: Snapshot, recorder: Recorder, state: State, config: Config) -> None:
    if state["about"]["spaces"] != snapshot.about["spaces"]:
        raise InputError(
            f"Cannot resume: the spaces of env={config.env.name} have changed since the checkpoint."
        )
    snapshot.restore(state)
    before = state["about"]["settings"]
    # Asking for more steps, or for another score, reopens a run that stopped early.
    if (before["steps"], before["eval.stop_at"]) != (config.run.steps, config.run.eval.stop_at):
        recorder.goal_met = False


def _close_logs(recorder: Recorder) -> None:
    with suppress(OSError):  # a full disk has been reported already
        recorder.logs.close()


def _identity(config: Config) -> dict[str, Any]:
    return {
        "algo": config.parts["algo"].name,
        "env": config.env.name,
        "seed": config.run.seed,
        "versions": folder.versions(),
    }


def _facts(config: Config, run: Assembly, parts: Mapping[str, Part]) -> dict[str, Any]:
    where = run.device.where
    hardware = {
        "device": torch.cuda.get_device_name(where) if where.type == "cuda" else where.type,
        "precision": run.device.precision,
        "threads": torch.get_num_threads(),
        "processor": folder.processor_name(),
        "cores": folder.usable_cores(),
    }
    names = {group: part.name for group, part in parts.items()}
    return {**_identity(config), "parts": names, "hardware": hardware}


def _hparams(job: Composed, config: Config) -> dict[str, Any]:
    # The files that were chosen come first: `+experiment=` may be swept, and is no setting.
    choices = job.hydra.get("runtime", {}).get("choices", {})
    files = {key: name for key, name in choices.items() if key.isidentifier()}
    return {
        key.removesuffix(".name"): value if isinstance(value, bool | int | float) else str(value)
        for key, value in {**files, **config.flat()}.items()
        if not key.startswith("env.knowledge")
    }


def _panel(
    config: Config, run: Assembly, parts: Mapping[str, Part], run_dir: Path
) -> dict[str, str]:
    knowledge = {"features": bool(run.task.ignored_inputs()), "mirrors": "mirrors" in run.kept}
    chosen = [f"{group}={part.name}" for group, part in parts.items() if part.name != "none"]
    threads = torch.get_num_threads()
    return {
        "task": f"{config.env.name} ({config.env.id}) x {config.env.num_envs}",
        "parts": "; ".join([" ".join(chosen), *run.notes]),
        "task knowledge": ", ".join(f"{k} {'on' if on else 'off'}" for k, on in knowledge.items()),
        "run": f"{config.run.steps:,} steps, seed {run.seed}, recipe {config.raw['recipe']}",
        "device": f"{run.device.where}, {run.device.precision}, threads {threads}, "
        f"sampler {config.sampler.name}",
        "folder": str(run_dir),
    }
