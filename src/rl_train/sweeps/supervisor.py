"""Keeps a launcher busy with a plan's jobs, and follows each to its end."""

import dataclasses
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rl_train.config.compose import Composed
from rl_train.config.saved import saved_job
from rl_train.config.trees import overlay
from rl_train.sweeps.board import Board, Row
from rl_train.sweeps.launcher import Handle, Launcher
from rl_train.sweeps.mailbox import Mailbox
from rl_train.sweeps.plan import Plan
from rl_train.sweeps.run_folders import has_trained, mark_failed, mark_interrupted
from rl_train.sweeps.worker import Order
from rl_train.system.signals import StopRequest
from rl_train.training.plan import learner_threads, optional_workers, required_workers

POLL_SECONDS = 0.1
KILL_SECONDS = 3.0  # how long an engine gets to end its jobs, before their folders are marked
MAX_MOVES = 5  # a job may itself be what brings its machines down

log = logging.getLogger(__name__)


@dataclass
class _Launched:
    row: Row
    order: Order
    handle: Handle
    decided_at: int = 0
    moves: int = 0


class Supervisor:
    def __init__(
        self, plan: Plan, launcher: Launcher, board: Board, at_once: int, mailboxes: Path
    ) -> None:
        self.plan, self.launcher, self.board = plan, launcher, board
        self.at_once, self.mailboxes = at_once, mailboxes
        self.cores_each = max((launcher.cores or 1) // at_once, 1)
        self.active: list[_Launched] = []

    def run(self, stop: StopRequest) -> None:
        """Leaves no job running. Only a second signal denies the jobs a checkpoint."""
        try:
            self._run_until(stop)
        except Exception:
            self._stop_all()
            raise
        else:
            self._stop_all()
        finally:
            self._kill_all()

    def _run_until(self, stop: StopRequest) -> None:
        while not stop.signal:
            if len(self.active) < self.at_once and self._launch_next():
                self._poll(pause=0)
            elif not self.active:
                return
            else:
                row = self.plan.check_ahead()
                if row is not None and row.progress.status == "failed":
                    self._ended(row)
                self._poll(pause=POLL_SECONDS if row is None else 0)

    def _launch_next(self) -> bool:
        if (entry := self.plan.next_job()) is None:
            return False
        job, row = entry
        if row.progress.status != "queued":
            self._ended(row)
            return True
        mailbox = Mailbox(self.mailboxes / str(self.plan.rows.index(row)))
        mailbox.folder.mkdir()
        composed = with_threads(job.composed, self.cores_each)
        cores = cores_of(composed)
        cores += optional_workers(composed.config(), self.cores_each - cores)
        order = Order(composed, cores, mailbox, Path.cwd(), self.plan.prunes)
        self.active.append(_Launched(row, order, self.launcher.submit(job.name, order)))
        return True

    def _poll(self, pause: float = POLL_SECONDS) -> None:
        time.sleep(pause)
        for launched in list(self.active):
            done = launched.handle.done()  # asked first, so that the job's last word is read
            self._read(launched)
            if done and not self._moved(launched):
                self._settle(launched)
        self.board.draw()

    def _read(self, launched: _Launched) -> None:
        row, mailbox = launched.row, launched.order.mailbox
        if (progress := mailbox.progress()) is None:
            return
        # A resumed job knows nothing of its past until it has loaded its checkpoint.
        progress.steps = progress.steps or row.progress.steps
        progress.evaluation = progress.evaluation or row.progress.evaluation
        row.progress = progress
        if self.plan.prunes and progress.evaluated_at not in (0, launched.decided_at):
            launched.decided_at = progress.evaluated_at
            mailbox.give_verdict(progress.evaluated_at, self.plan.should_prune(row))

    def _moved(self, launched: _Launched) -> bool:
        """Submits a job again if its machine died. It will find its own checkpoint."""
        row, order = launched.row, launched.order
        if order.mailbox.stop_is_asked or launched.moves == MAX_MOVES:
            return False
        if not launched.handle.lost_its_machine():
            return False
        log.warning("%s lost its machine, and goes on from its last checkpoint.", row.name)
        row.progress.status = "queued"
        order.mailbox.post(row.progress)
        launched.handle, launched.moves = self.launcher.submit(row.name, order), launched.moves + 1
        return True

    def _settle(self, launched: _Launched) -> None:
        self.active.remove(launched)
        progress, cause = launched.row.progress, launched.handle.close()
        withdrawn = progress.status == "queued" and launched.order.mailbox.stop_is_asked
        if progress.status in ("queued", "running") and not withdrawn:
            progress.status, progress.error = "failed", cause
        if progress.status == "failed":
            mark_failed(launched.order.job, progress.error or cause)
        self._ended(launched.row)

    def _ended(self, row: Row) -> None:
        self.plan.job_ended(row)
        self.board.job_ended(row)

    def _stop_all(self) -> None:
        if self.active:
            self.board.say(
                "Stopping: each running job is writing a checkpoint. A second signal kills them."
            )
        for launched in self.active:
            launched.order.mailbox.ask_to_stop()
            self._read(launched)
            if launched.row.progress.status in ("queued", "interrupted"):
                launched.handle.withdraw()
        while self.active:
            self._poll()

    def _kill_all(self) -> None:
        for launched in self.active:
            with suppress(OSError):
                launched.order.mailbox.ask_to_stop()  # or Slurm's would wait to be requeued
            launched.handle.kill()
        deadline = time.monotonic() + KILL_SECONDS
        while time.monotonic() < deadline and not all(one.handle.done() for one in self.active):
            time.sleep(POLL_SECONDS)
        for launched in self.active:
            mark_interrupted(launched.order.job.run_dir)


def with_threads(job: Composed, cores: int) -> Composed:
    """Gives a job with `device.threads=auto` its share, and records it, as it affects rounding."""
    if job.raw["device"]["threads"] != "auto":
        return job
    threads = learner_threads(job.config(), cores)
    if has_trained(job.run_dir):
        threads = saved_job(job.run_dir).raw["device"]["threads"]
    return dataclasses.replace(job, raw=overlay(job.raw, {"device": {"threads": threads}}))


def cores_of(job: Composed) -> int:
    """The minimum that it needs."""
    threads = job.config().device.threads
    return (1 if threads == "auto" else threads) + required_workers(job.config())
