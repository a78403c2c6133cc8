"""Whether a stored run can go on under the given settings, and from where."""

import logging
from pathlib import Path
from typing import Any

from rl_train.config.checked import Config
from rl_train.config.saved import require_same_settings
from rl_train.core.errors import InputError, describe
from rl_train.core.state import State
from rl_train.storage import migrations
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.folder import BEST_POLICY, CHECKPOINTS, LATEST_POLICY, read_summary
from rl_train.training.faults import TRAINING
from rl_train.training.loop import Loop

log = logging.getLogger(__name__)


def checked_state(run_dir: Path, config: Config) -> State | None:
    """The checkpoint to go on from; None if the run must start again."""
    state = load_checkpoint(run_dir / CHECKPOINTS)
    if state is None and _had_checkpoints(run_dir, config):
        raise InputError(
            f"Cannot resume: the checkpoints in {run_dir / CHECKPOINTS} are gone, and starting "
            "again would replace the trained policy. Restore them, or start a new run in another "
            "folder."
        )
    if state is not None:
        require_same_settings(state["about"]["settings"], config)
        summary = read_summary(run_dir) or {}
        # Steps may pass the budget, since all environments step together.
        taken = min(summary.get("budget", 0), summary.get("steps", 0))
        if config.run.steps < taken:
            raise InputError(
                f"steps={config.run.steps} is less than the {taken} that {run_dir} has already "
                "taken. Resuming can only extend a run."
            )
    return state


def finished_summary(run_dir: Path, config: Config, state: State) -> dict[str, Any] | None:
    """The run's summary, if it has already done all that `config` asks."""
    summary = read_summary(run_dir) or {}
    is_done = summary.get("status") == "finished" and "stopped_by" not in summary
    return summary if is_done and _same_end(config, state) else None


def restore(loop: Loop, config: Config, state: State | None) -> None:
    """Exactly, unless that has led into the same fault once already."""
    fault = loop.faults.earlier
    if fault and fault.recurs and fault.phase != TRAINING:
        loop.evaluations.redrawn[fault.step] = fault.times
        log.warning(
            "The evaluation at step %d failed again, so it plays other episodes.", fault.step
        )
    if state is not None:
        _load(loop, config, state)
    if fault and fault.recurs and fault.phase == TRAINING:
        loop.sampler.start_anew(fault.step, fault.times)
        log.warning(
            "The simulator failed again in the round after step %d. To get past that episode, new "
            "ones start from other seeds, so this resume is not exact.",
            fault.step,
        )


def _load(loop: Loop, config: Config, state: State) -> None:
    checkpoints = loop.checkpoints
    if state["about"]["spaces"] != checkpoints.snapshot.about["spaces"]:
        raise InputError(
            f"Cannot resume: the spaces of env={config.env.name} have changed since the checkpoint."
        )
    try:
        checkpoints.snapshot.restore(state)
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot resume: the newest checkpoint in {checkpoints.run_dir} does not fit the run's "
            f"settings ({describe(error)}). Remove it to go back to the one before."
        ) from error
    # Asking for more steps, or for another score, reopens a run that stopped early.
    loop.end.goal_met &= _same_end(config, state)
    loop.logger.facts |= loop.evaluations.resume(state["about"]["settings"], config.flat())


def _had_checkpoints(run_dir: Path, config: Config) -> bool:
    """False for a run that ended before it had saved any progress, and so can only start again."""
    summary = read_summary(run_dir)
    has_policy = any((run_dir / name).exists() for name in (LATEST_POLICY, BEST_POLICY))
    if summary is None:
        return has_policy
    step = migrations.summary(summary, config.run.checkpoint.every)["checkpoint_step"]
    return summary.get("status") == "finished" or (has_policy and bool(step))


def _same_end(config: Config, state: State) -> bool:
    before = state["about"]["settings"]
    return (before["steps"], before["eval.stop_at"]) == (config.run.steps, config.run.eval.stop_at)
