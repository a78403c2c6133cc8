"""Which job comes next. A grid knows them all beforehand; a search learns as it goes."""

from collections.abc import Collection

from rl_train.config.task_settings import task_settings
from rl_train.sweeps.board import Row
from rl_train.sweeps.jobs import SweepJob
from rl_train.sweeps.run_folders import earlier_progress


class Plan:
    prunes = False
    total: int
    unchecked: Collection[int] = ()  # the jobs whose settings are still to be checked
    rows: list[Row]  # of every job that is known so far

    def next_job(self) -> tuple[SweepJob, Row] | None:
        raise NotImplementedError

    def check_ahead(self) -> Row | None:
        """Checks the settings of one job that is still to come, if any is unchecked."""
        return None

    def should_prune(self, row: Row) -> bool:
        """Asked once for each evaluation."""
        return False

    def job_ended(self, row: Row) -> None:
        pass

    def best_first(self) -> list[Row] | None:
        """None if jobs compete only within a task and a budget."""
        return None

    def conclude(self) -> list[str]:
        """Lines to print under the closing table."""
        return []

    @property
    def succeeded(self) -> bool:
        return all(row.progress.status in ("finished", "stopped") for row in self.rows)


def row_for(job: SweepJob) -> Row:
    config = job.composed.config()
    task = f"{config.env.name} {task_settings(config.flat())}"
    return Row(job.name, task, config.run.steps, earlier_progress(job.composed))
