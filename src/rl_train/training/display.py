"""What a run shows while it trains: a live bar on a terminal, plain lines anywhere else."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.panel import Panel
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Table
from rich.text import Text

from rl_train.findings.diagnosis import Finding
from rl_train.storage.scores import merit
from rl_train.system.text import figure, printable

PLAIN_LINE_SECONDS = 10.0


class Observer:
    """Hears how a run is going. This one ignores it."""

    # If not, `evaluated` may come some rounds after its step, and must return False.
    may_stop = True

    def started(self, facts: Mapping[str, str], steps: int, budget: int) -> None:
        pass

    def advanced(self, steps: int) -> None:
        pass

    def evaluated(self, steps: int, result: Mapping[str, Any]) -> bool:
        """Returning True ends the run early, as finished."""
        return False

    def watched(self, trend: str) -> None:
        pass

    def concluded(self, findings: Sequence[Finding]) -> None:
        pass

    def ended(self) -> None:
        pass


def score_of(result: Mapping[str, Any]) -> float:
    """The success rate if the task has one, else the return."""
    success = result.get("success_rate")
    return float(result["return_mean"] if success is None else success)


def score_text(result: Mapping[str, Any]) -> str:
    if "validation_loss" in result:
        loss = result["validation_loss"]
        return "no episode is held out" if loss is None else f"validation loss {loss:.3g}"
    success = result.get("success_rate")
    prefix = "" if success is None else f"success {success:.2f}, "
    suffix = f", distance {figure(result['goal_distance'])}" if "goal_distance" in result else ""
    if "cost_limit" in result:
        side = "over" if merit(result).slack else "within"
        suffix += f", cost {result.get('cost_mean') or 0:.3g} ({side} {result['cost_limit']:g})"
    return f"{prefix}return {figure(result['return_mean'])}{suffix}"


def spread_text(result: Mapping[str, Any]) -> str:
    alone = {key: value for key, value in result.items() if key != "goal_distance"}
    text = (
        f"{score_text(alone)} (sd {figure(result['return_std'])}) in {result['episodes']} episodes"
    )
    distance = result.get("goal_distance")
    return text if distance is None else f"{text}, ending {figure(distance)} from the goal"


def print_findings(findings: Sequence[Finding]) -> None:
    for finding in findings:
        print(f"Finding {finding['code']}: {printable(finding['message'])}", flush=True)


class Display(Observer):
    may_stop = False

    def __init__(self) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False)
        self.bar: Progress | None = None
        self.score, self.trend = "not yet evaluated", ""

    def started(self, facts: Mapping[str, str], steps: int, budget: int) -> None:
        self.first_step, self.steps, self.budget = steps, steps, budget
        self.began = self.last_line = time.monotonic()
        facts = {name: printable(fact) for name, fact in facts.items()}
        if not self.console.file.isatty():
            for name, fact in facts.items():
                print(f"{name}: {fact}", flush=True)
            return
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold")
        table.add_column(overflow="fold")
        for name, fact in facts.items():
            table.add_row(Text(name), Text(fact))
        self.console.print(Panel(table, title="rl-train", expand=False))
        status = TextColumn("{task.description}", markup=False)
        self.bar = Progress(BarColumn(20), status, console=self.console, refresh_per_second=2)
        self.bar.add_task("", total=budget, completed=steps)
        self.bar.start()

    def advanced(self, steps: int) -> None:
        self.steps = steps
        if time.monotonic() - self.last_line >= (0.25 if self.bar else PLAIN_LINE_SECONDS):
            self._show(steps)

    def evaluated(self, steps: int, result: Mapping[str, Any]) -> bool:
        self.score = score_text(result)
        self._show(max(steps, self.steps))
        return False

    def watched(self, trend: str) -> None:
        self.trend = trend

    def concluded(self, findings: Sequence[Finding]) -> None:
        self.ended()
        print_findings(findings)

    def ended(self) -> None:
        if self.bar is not None:
            self.bar.stop()

    def _show(self, steps: int) -> None:
        self.last_line = time.monotonic()
        rate = (steps - self.first_step) / max(self.last_line - self.began, 1e-9)
        minutes, seconds = divmod(round(max(self.budget - steps, 0) / rate) if rate else 0, 60)
        line = (
            f"{steps:,}/{self.budget:,} steps | {rate:,.0f}/s | "
            f"ETA {minutes}:{seconds:02d} | {self.score}"
        )
        if self.bar is None:
            print(" | ".join(filter(None, [line, self.trend])), flush=True)
        else:
            line = f"{line}\n{self.trend}".rstrip()
            self.bar.update(TaskID(0), completed=steps, description=line)
