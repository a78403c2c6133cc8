"""Whether a stored run can go on under the given settings, and from where."""

from pathlib import Path
from typing import Any

from rl_train.config.checked import Config
from rl_train.config.saved import require_same_settings
from rl_train.core.errors import InputError, describe
from rl_train.core.state import State
from rl_train.runtime.checkpoints import load_checkpoint
from rl_train.runtime.folder import read_summary
from rl_train.runtime.recorder import Recorder


def checked_state(run_dir: Path, config: Config) -> State | None:
    """The checkpoint to go on from; None if the run must start again."""
    state = load_checkpoint(run_dir / "checkpoints")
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
    return summary if summary.get("status") == "finished" and _same_end(config, state) else None


def restore(recorder: Recorder, config: Config, state: State) -> None:
    if state["about"]["spaces"] != recorder.snapshot.about["spaces"]:
        raise InputError(
            f"Cannot resume: the spaces of env={config.env.name} have changed since the checkpoint."
        )
    try:
        recorder.snapshot.restore(state)
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot resume: the newest checkpoint in {recorder.folder} does not fit the run's "
            f"settings ({describe(error)}). Remove it to go back to the one before."
        ) from error
    # Asking for more steps, or for another score, reopens a run that stopped early.
    recorder.goal_met &= _same_end(config, state)


def _same_end(config: Config, state: State) -> bool:
    before = state["about"]["settings"]
    return (before["steps"], before["eval.stop_at"]) == (config.run.steps, config.run.eval.stop_at)
