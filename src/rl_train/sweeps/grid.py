"""`search=grid`: a job for every combination of the swept values."""

import itertools
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.storage.folder import holds_run, read_summary
from rl_train.sweeps.board import Row
from rl_train.sweeps.jobs import Sweep, SweepJob
from rl_train.sweeps.mailbox import Progress
from rl_train.sweeps.plan import Plan, row_for

# Composing a job takes a third of a second, so a large sweep starts before all are composed.
MIN_CHECKED_JOBS = 6
CHECK_SECONDS = 3.0


class Grid(Plan):
    def __init__(self, sweep: Sweep) -> None:
        """Refuses bad settings, as far as a few seconds of checking reveal them."""
        self.sweep, self.points = sweep, sweep.points()
        self.names = sweep.names(self.points)
        self.rows, self.total = [Row(name) for name in self.names], len(self.points)
        self.jobs: dict[int, SweepJob] = {}
        self.folders: set[Path] = set()
        self.unchecked: dict[int, None] = dict.fromkeys(range(self.total))  # an ordered set

        deadline = time.monotonic() + CHECK_SECONDS
        for number in self._likeliest_bad_first(deadline):
            if len(self.jobs) >= MIN_CHECKED_JOBS and time.monotonic() > deadline:
                break
            if number in self.unchecked:
                self._check(number)
        # Checking jobs that turn out to be finished must not hold up the others.
        self.waiting = deque(sorted(range(self.total), key=self._looks_finished))

    def next_job(self) -> tuple[SweepJob, Row] | None:
        while self.waiting:
            number = self.waiting.popleft()
            if was_unchecked := number in self.unchecked:
                self._check_or_fail(number)
            row = self.rows[number]
            if was_unchecked or row.progress.status == "queued":
                return self.jobs.pop(number, SweepJob(row.name, self.sweep.first)), row
        return None

    def check_ahead(self) -> Row | None:
        if (number := next(iter(self.unchecked), None)) is None:
            return None
        self._check_or_fail(number)
        return self.rows[number]

    def _check(self, number: int) -> None:
        del self.unchecked[number]
        chosen = [f"{key}={value}" for key, value in self.points[number].items()]
        job = self.sweep.job(number, self.names[number], chosen)
        if job.composed.run_dir in self.folders:
            raise InputError(
                f"2 jobs would share {job.composed.run_dir}. Let hydra.sweep.subdir differ "
                "between jobs."
            )
        self.folders.add(job.composed.run_dir)
        self.rows[number] = row_for(job)
        self.jobs[number] = job

    def _check_or_fail(self, number: int) -> None:
        try:
            self._check(number)
        except InputError as error:
            self.rows[number].progress = Progress("failed", error=str(error))

    def _likeliest_bad_first(self, deadline: float) -> Iterator[int]:
        """Jobs with a doubtful value, one that has run before, one for each new value, the rest."""
        introduces: dict[tuple[str, str], int] = {}
        for number, point in enumerate(self.points):
            for entry in point.items():
                introduces.setdefault(entry, number)
        # The last job's values lead, since a range goes wrong at its ends.
        entries = [*self.points[-1].items(), *sorted(introduces, key=lambda e: e[0] == "seed")]
        for key, value in entries:
            if time.monotonic() < deadline and self.sweep.is_doubtful(key, value):
                yield introduces[key, value]
        begun = (n for n, name in enumerate(self.names) if holds_run(self.sweep.folder / name))
        yield from itertools.islice(begun, 1)
        yield from (introduces[entry] for entry in entries if entry[0] != "seed")
        yield from range(self.total)

    def _looks_finished(self, number: int) -> bool:
        if number not in self.unchecked:
            return False
        summary = read_summary(self.sweep.folder / self.names[number]) or {}
        return summary.get("status") == "finished"
