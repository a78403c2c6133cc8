"""What a sweep reads from, and adds to, the folders of its jobs."""

from contextlib import suppress
from pathlib import Path

from rl_train.config.compose import Composed
from rl_train.config.saved import require_same_settings, save_unstarted, saved_job
from rl_train.config.task_settings import evaluated_as
from rl_train.core.errors import InputError
from rl_train.storage import folder
from rl_train.sweeps.mailbox import Progress


def earlier_progress(job: Composed) -> Progress:
    """How far an earlier sweep took the job. Refuses a folder that holds a different run."""
    if not has_trained(job.run_dir):
        return Progress()
    config, before = job.config(), saved_job(job.run_dir).config()
    try:
        require_same_settings(before.flat(), config)
    except InputError as error:
        raise InputError(f"{job.run_dir} holds another run. {error}") from error
    summary = folder.read_summary(job.run_dir) or {}
    progress = Progress("queued", summary.get("steps", 0), summary.get("eval"))
    aim = (config.run.steps, config.run.eval.stop_at)
    if (before.run.steps, before.run.eval.stop_at) != aim:
        for end in summary.get("earlier_ends", []):  # it has been extended since
            if (end["budget"], end["stop_at"]) == aim:
                return Progress("finished", end["steps"], end["eval"])
    elif summary.get("status") == "finished" and "stopped_by" not in summary:
        progress.status = "pruned" if summary.get("pruned") else "finished"
        if evaluated_as(before.flat()) != evaluated_as(config.flat()):
            raise InputError(
                f"{job.run_dir} has finished, and was scored with other `eval` settings. Score it "
                "again with rl-eval, or choose another hydra.sweep.dir."
            )
    return progress


def has_trained(run_dir: Path) -> bool:
    """A job that failed before its first step may be tried again with other settings."""
    summary = folder.read_summary(run_dir) or {}
    # A killed job's summary is only as recent as its last evaluation.
    began = summary.get("steps") or (run_dir / "checkpoints").exists()
    return folder.holds_run(run_dir) and bool(began or summary.get("status") != "failed")


def mark_pruned(run_dir: Path) -> None:
    folder.write_summary(run_dir, {**(folder.read_summary(run_dir) or {}), "pruned": True})


def mark_interrupted(run_dir: Path) -> None:
    """For a job that the sweep has killed."""
    with suppress(InputError, OSError):
        if folder.holds_run(run_dir):
            with folder.locked(run_dir):
                summary = folder.read_summary(run_dir) or {}
                if summary.get("status") == "running":
                    folder.write_summary(run_dir, {**summary, "status": "interrupted"})


def mark_failed(job: Composed, error: str) -> None:
    """For a job that was killed, or refused before training, and so could not say so itself."""
    # A locked folder belongs to some other process, which will have its own say.
    with suppress(InputError, OSError), folder.locked(job.run_dir):
        summary = folder.read_summary(job.run_dir)
        if summary is not None and summary["status"] == "finished":
            return
        if not has_trained(job.run_dir) or summary is None:
            save_unstarted(job, error)
        else:
            folder.write_summary(job.run_dir, {**summary, "status": "failed", "error": error})
