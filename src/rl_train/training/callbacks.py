"""A user's own code, called as a run goes on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rl_train.core.errors import InputError, RunError, describe
from rl_train.storage.targets import Target, instantiate


class Callback:
    """Override any of these. One that returns True stops the run, which `resume=` continues."""

    def on_start(self, step: int, run_dir: Path) -> bool | None:
        """`step` is above 0 in a resumed run."""
        return None

    def on_episode(self, step: int, episode: Mapping[str, float]) -> bool | None:
        """A training episode has ended. It has `return` and `episode_length`, and maybe more."""
        return None

    def on_metrics(self, step: int, metrics: Mapping[str, float]) -> bool | None:
        """A line of metrics.jsonl."""
        return None

    def on_evaluation(self, step: int, evaluation: Mapping[str, Any]) -> bool | None:
        """As `eval` in summary.json."""
        return None

    def on_end(self, step: int, summary: Mapping[str, Any]) -> None:
        """However the run ended: `summary["status"]` says how."""


class Callbacks:
    def __init__(self, named: Sequence[Target], given: Sequence[Callback]) -> None:
        self.all = [*(instantiate(target, "callbacks") for target in named), *given]
        for one in self.all:
            if not isinstance(one, Callback):
                raise InputError(f"callbacks: {one!r} is no instance of rl_train.extend.Callback.")
        self.ask_to_stop = False
        self.failure: RunError | None = None  # raised by the loop, once it has a checkpoint

    def call(self, method: str, step: int, argument: Any) -> None:
        for one in self.all:
            try:
                self.ask_to_stop |= bool(getattr(one, method)(step, argument))
            except Exception as error:
                if self.failure is None:
                    where = f"in {type(one).__name__}.{method} at step {step}"
                    self.failure = RunError(f"{describe(error)}, {where}.")
                    self.failure.__cause__ = error
