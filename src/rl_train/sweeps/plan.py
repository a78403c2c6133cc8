"""Which job comes next. A grid knows them all beforehand; a search learns as it goes."""

from rl_train.sweeps.board import Row
from rl_train.sweeps.jobs import Sweep, SweepJob
from rl_train.sweeps.run_folders import earlier_progress


class Plan:
    prunes = False
    total: int
    rows: list[Row]  # of every job that is known so far

    def next_job(self) -> tuple[SweepJob, Row] | None:
        raise NotImplementedError

    def should_prune(self, row: Row) -> bool:
        """Asked once for each evaluation."""
        return False

    def job_ended(self, row: Row) -> None:
        pass

    def conclude(self) -> list[str]:
        """Lines to print under the closing table."""
        return []

    @property
    def succeeded(self) -> bool:
        return all(row.progress.status == "finished" for row in self.rows)


class Grid(Plan):
    def __init__(self, sweep: Sweep) -> None:
        jobs = [(job, row_for(job)) for job in sweep.grid()]
        self.rows, self.total = [row for _, row in jobs], len(jobs)
        self.waiting = (entry for entry in jobs if entry[1].progress.status == "queued")

    def next_job(self) -> tuple[SweepJob, Row] | None:
        return next(self.waiting, None)


def row_for(job: SweepJob) -> Row:
    config = job.composed.config()
    return Row(job.name, str(config.env.name), config.run.steps, earlier_progress(job.composed))
