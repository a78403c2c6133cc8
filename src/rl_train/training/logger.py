"""What a run reports about itself: its metrics as they accumulate, and `summary.json`."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rl_train.core.protocols import Episode
from rl_train.core.state import State, Stateful
from rl_train.evaluation.evaluator import statistics
from rl_train.storage.folder import write_summary
from rl_train.training.compiling import is_compiled
from rl_train.training.logs import Logs
from rl_train.training.run import Run


class Logger(Stateful):
    saved = ("episodes", "earlier_seconds", "log_lengths")

    def __init__(self, run_dir: Path, run: Run, facts: Mapping[str, Any], began: float) -> None:
        """`facts` go into the summary as they are. `began` is by `time.perf_counter`."""
        self.run_dir, self.run, self.clock = run_dir, run, run.clock
        self.facts, self.began = dict(facts), began
        self.listeners: list[Callable[[int, Mapping[str, float]], None]] = []  # hear each line
        self.episodes: list[Sequence[Any]] = []  # finished since the last log line
        self.earlier_seconds = 0.0
        self.log_lengths: dict[str, int] = {}
        self.spent = defaultdict[str, float](float)  # seconds by phase, since the last log line
        self.held: list[Any] = []  # steps and their lines, behind an unfinished evaluation

    def open(self, hparams: Mapping[str, Any]) -> None:
        """Call after any checkpoint is loaded."""
        self.logged = (self.clock.steps, time.perf_counter())
        self.logs = Logs(self.run_dir, self.log_lengths, self.clock.steps, hparams)

    @property
    def wall_seconds(self) -> float:
        return self.earlier_seconds + time.perf_counter() - self.began

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.spent[phase] += time.perf_counter() - began

    def log(self, report: dict[str, Any], hold: bool = False) -> None:
        """One line: `report`, and all that has accumulated since the line before."""
        if self.episodes:
            means = statistics([Episode(*episode) for episode in self.episodes])
            report.update({f"train/{name}": mean for name, mean in means.items()})
        for name, trainer in self.run.trainers.items():
            prefix = "train/" if name == "algo" else f"train/{name}/"
            report.update({prefix + metric: value for metric, value in trainer.metrics.items()})
        (steps, then), now = self.logged, time.perf_counter()
        report["time/steps_per_second"] = (self.clock.steps - steps) / (now - then)
        report["time/wall_seconds"] = self.wall_seconds
        report.update({f"time/{phase}_seconds": spent for phase, spent in self.spent.items()})
        if hold or self.held:
            self.held.append([self.clock.steps, report])
        else:
            self._write(self.clock.steps, report)
        self.episodes, self.logged = [], (self.clock.steps, now)
        self.spent.clear()

    def log_evaluation(self, report: dict[str, Any]) -> None:
        """In the first of the lines that were held for it, if there are any."""
        if not self.held:
            self.log(report)
            return
        (step, first), *rest = self.held
        self.held = []
        for line in [(step, {**report, **first}), *rest]:
            self._write(*line)

    def _write(self, step: int, report: dict[str, Any]) -> None:
        numbers = self.logs.write(step, report)
        for listener in self.listeners:
            listener(step, dict(numbers))

    def write_summary(self, status: str, entries: Mapping[str, Any]) -> None:
        trainers = self.run.trainers
        main = trainers.get("algo") or next(iter(trainers.values()), None)
        progress = {
            "status": status,
            "steps": self.clock.steps,
            "budget": self.clock.budget,
            "updates": main.updates if main else 0,
            "wall_seconds": round(self.wall_seconds, 3),
        }
        self.facts["hardware"]["compiled"] = is_compiled(self.run)  # compiling may fail
        write_summary(self.run_dir, {**progress, **entries, **self.facts})

    def state_dict(self) -> State:
        now = {"earlier_seconds": self.wall_seconds, "log_lengths": self.logs.lengths()}
        return {**super().state_dict(), **now, **({"held": self.held} if self.held else {})}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.held = state.get("held", [])
