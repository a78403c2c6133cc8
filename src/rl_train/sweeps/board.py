"""One table of all jobs: live on a terminal, plain lines anywhere else, and ranked at the end."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from rl_train.storage.scores import merit
from rl_train.sweeps.mailbox import Progress
from rl_train.system.text import printable
from rl_train.training.display import PLAIN_LINE_SECONDS, score_text

LIVE_SECONDS = 0.5
# Also the order in which jobs give way when the terminal is too short for them all.
COLOURS = {
    "running": "cyan",
    "failed": "red",
    "interrupted": "yellow",
    "finished": "green",
    "stopped": "yellow",
    "pruned": "magenta",
    "queued": "dim",
}

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Row:
    name: str
    task: str = ""
    budget: int = 0
    progress: Progress = field(default_factory=Progress)

    @property
    def steps(self) -> str:
        return f"{self.progress.steps:,}/{self.budget:,}"

    @property
    def score(self) -> str:
        return score_text(self.progress.evaluation) if self.progress.evaluation else ""

    @property
    def standing(self) -> tuple[float, ...]:
        result = self.progress.evaluation
        return merit(result) if result else (-float("inf"),)


class Board:
    def __init__(self, rows: list[Row], total: int) -> None:
        """`rows` may grow, up to `total`."""
        self.rows, self.total = rows, total
        on_terminal = sys.stdout.isatty()
        self.console = Console(
            markup=False,
            highlight=False,
            emoji=False,
            force_terminal=on_terminal,
            width=None if on_terminal else 500,
        )
        self.live = Live(console=self.console, auto_refresh=False, transient=True)
        self.warned: set[str] = set()
        self.drawn = time.monotonic()
        if on_terminal:
            self.live.start()

    def say(self, line: str) -> None:
        print(printable(line), flush=True)

    def job_ended(self, row: Row) -> None:
        if row.progress.status == "failed":
            line = printable(f"{row.name} failed: {row.progress.error}")
            print(line, file=sys.stderr, flush=True)
        elif not self.live.is_started and row.progress.status != "queued":
            self.say(f"{row.name} {row.progress.status}: {row.steps} steps {row.score}".strip())

    def draw(self) -> None:
        for warning in (text for row in self.rows for text in row.progress.warnings):
            if warning not in self.warned:
                self.warned.add(warning)
                log.warning("%s", printable(warning))
        pause = LIVE_SECONDS if self.live.is_started else PLAIN_LINE_SECONDS
        if time.monotonic() - self.drawn < pause:
            return
        self.drawn = time.monotonic()
        if self.live.is_started:
            urgent = sorted(self.rows, key=lambda row: list(COLOURS).index(row.progress.status))
            shown = set(urgent[: max(self.console.height - 6, 1)])
            table = _table([row for row in self.rows if row in shown])
            table.caption = self._tally()
            self.live.update(table, refresh=True)
            return
        for row in self.rows:
            if row.progress.status == "running":
                self.say(f"{row.name} running: {row.steps} steps {row.score}".strip())

    def close(self) -> None:
        self.live.stop()

    def rank(self, order: Sequence[Row] | None = None) -> None:
        """Each task and budget has its own ranking, unless a search has put them in `order`."""
        begun = [row for row in self.rows if row.progress.status != "queued" or row.progress.steps]
        if order is None:
            rows = sorted(begun, key=lambda row: row.standing, reverse=True)
            rows.sort(key=lambda row: (row.task, row.budget, row.progress.status != "finished"))
        else:
            rows = list(dict.fromkeys([*order, *begun]))
        ranks, counts = [], Counter[tuple[str, int]]()
        for row in rows:
            contest = (row.task, row.budget if order is None else 0)
            if is_ranked := row.progress.status == "finished":
                counts[contest] += 1
            ranks.append(str(counts[contest]) if is_ranked else "")
        self.console.print(_table(rows, ranks))
        if len(tasks := {task for task, _ in counts}) > 1:
            self.say("The jobs' tasks differ, so each task has its own ranks.")
        if len(counts) > len(tasks):
            self.say("The jobs' steps differ, so each budget has its own ranks.")
        self.say(self._tally())

    def _tally(self) -> str:
        counts = Counter[str](row.progress.status for row in self.rows)
        counts["queued"] += max(self.total - len(self.rows), 0)
        return ", ".join(f"{counts[status]} {status}" for status in COLOURS if counts[status])


def _table(rows: Sequence[Row], ranks: Sequence[str] | None = None) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    if ranks is not None:
        table.add_column("rank", justify="right")
    table.add_column("job", overflow="fold")
    table.add_column("status", no_wrap=True)
    table.add_column("steps", justify="right", no_wrap=True)
    table.add_column("score")
    for place, row in enumerate(rows):
        status = Text(row.progress.status, COLOURS[row.progress.status])
        rank = [] if ranks is None else [ranks[place]]
        table.add_row(*rank, Text(printable(row.name)), status, row.steps, row.score)
    return table
