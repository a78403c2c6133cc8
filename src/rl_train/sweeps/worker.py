"""One job of a sweep, in the process that a launcher gave it."""

import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rl_train.config.compose import Composed
from rl_train.core.errors import Interrupted, describe
from rl_train.core.redaction import redacted
from rl_train.storage import folder
from rl_train.sweeps.mailbox import Mailbox, Progress
from rl_train.sweeps.run_folders import mark_pruned
from rl_train.system.machine import limit_spinning
from rl_train.system.signals import request_stop
from rl_train.training.display import Observer
from rl_train.training.spare_workers import SpareWorkers

CHECK_IN_SECONDS = 0.5
VERDICT_SECONDS = 60.0


@dataclass(frozen=True)
class Order:
    """All that a launcher sends."""

    job: Composed
    cores: int
    mailbox: Mailbox
    launch_folder: Path
    awaits_verdicts: bool


def run_job(order: Order) -> int | None:
    """Starts or continues the job, and posts how it ended. Returns the signal that stopped it."""
    os.chdir(order.launch_folder)
    limit_spinning()
    from rl_train.training.session import run_training

    reporter = _Reporter(order)
    progress, run_dir = reporter.progress, order.job.run_dir
    logger, warnings = logging.getLogger("rl_train"), _Warnings(progress)
    logger.addHandler(warnings)
    try:
        if order.mailbox.stop_is_asked:
            progress.status = "queued"
            return None
        reporter.post()
        workers = SpareWorkers(order.cores)
        summary = run_training(order.job, reporter, folder.holds_run(run_dir), workers).summary
        progress.steps, progress.evaluation = summary["steps"], summary["eval"]
        progress.status = "stopped" if "stopped_by" in summary else "finished"
        if reporter.pruned and summary["steps"] < summary["budget"]:
            mark_pruned(run_dir)
            progress.status = "pruned"
    except KeyboardInterrupt as interruption:
        progress.status = "interrupted"
        return interruption.signal if isinstance(interruption, Interrupted) else signal.SIGINT
    except (Exception, SystemExit) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            print(redacted(traceback.format_exc()), end="", file=sys.stderr)
        progress.status, progress.error = "failed", describe(error)
    finally:
        logger.removeHandler(warnings)
        reporter.post()
    return None


class _Reporter(Observer):
    def __init__(self, order: Order) -> None:
        self.mailbox, self.awaits_verdicts = order.mailbox, order.awaits_verdicts
        self.progress = Progress("running")
        self.pruned, self.may_stop = False, order.awaits_verdicts
        self.checked_in = 0.0

    def post(self) -> None:
        with suppress(OSError):  # the table is not worth a run
            self.mailbox.post(self.progress)

    def started(self, facts: Mapping[str, str], steps: int, budget: int) -> None:
        self.progress.steps = steps

    def advanced(self, steps: int) -> None:
        self.progress.steps = steps
        if (now := time.monotonic()) - self.checked_in >= CHECK_IN_SECONDS:
            self.checked_in = now
            self.post()
            if self.mailbox.stop_is_asked:
                request_stop()  # the run checkpoints after this round

    def evaluated(self, steps: int, result: Mapping[str, Any]) -> bool:
        self.progress.evaluation, self.progress.evaluated_at = dict(result), steps
        self.post()
        deadline = time.monotonic() + VERDICT_SECONDS
        while self.awaits_verdicts and not self.mailbox.stop_is_asked:
            if (verdict := self.mailbox.verdict(steps)) is not None:
                self.pruned = verdict
                break
            # A job on a cluster can outlive its sweep.
            self.awaits_verdicts = time.monotonic() < deadline
            time.sleep(0.02)
        return self.pruned


class _Warnings(logging.Handler):
    """Hands warnings to the sweep, which shows each once, however many jobs raise it."""

    def __init__(self, progress: Progress) -> None:
        super().__init__(logging.WARNING)
        self.progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        if (text := redacted(record.getMessage())) not in self.progress.warnings:
            self.progress.warnings.append(text)
