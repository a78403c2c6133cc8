"""Everything that a run leaves in its folder, written when it falls due."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from rl_train.assembly import Assembly
from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Episode
from rl_train.core.rng import draw_seed, stream
from rl_train.core.state import State, Stateful
from rl_train.runtime.checkpoints import drop_after, keep_newest, numbered, save_checkpoint
from rl_train.runtime.display import Observer, score_of
from rl_train.runtime.evaluator import Evaluator, statistics, summarise
from rl_train.runtime.folder import write_summary
from rl_train.runtime.logs import Logs
from rl_train.runtime.policy_file import save_policy
from rl_train.runtime.settings import RunSettings
from rl_train.runtime.snapshot import Snapshot


class Recorder(Stateful):
    saved = ("episodes", "evaluation", "best", "goal_met", "earlier_seconds", "log_lengths")

    def __init__(
        self,
        folder: Path,
        settings: RunSettings,
        run: Assembly,
        evaluator: Evaluator,
        snapshot: Snapshot,
        observer: Observer,
    ) -> None:
        self.folder, self.settings, self.run = folder, settings, run
        self.evaluator, self.snapshot, self.observer = evaluator, snapshot, observer
        self.clock = run.clock
        self.episodes: list[Sequence[Any]] = []  # finished since the last log line
        self.evaluation: dict[str, Any] | None = None
        self.best: list[float] | None = None  # score, then return to break ties
        self.goal_met = False
        self.earlier_seconds = 0.0
        self.log_lengths: dict[str, int] = {}
        self.spent = defaultdict[str, float](float)  # seconds by phase, since the last log line
        self.round_steps = 0

    def open(self, facts: Mapping[str, Any], hparams: Mapping[str, Any], began: float) -> None:
        """Call after any checkpoint is loaded. `facts` go into the summary as they are."""
        self.facts, self.began = facts, began
        self.logged = (self.clock.steps, time.perf_counter())
        for numbered_folder in ("checkpoints", "policies"):
            drop_after(self.folder / numbered_folder, self.clock.steps)
        self.logs = Logs(self.folder, self.log_lengths, self.clock.steps, hparams)
        self.summarise("running")

    @property
    def run_is_over(self) -> bool:
        return self.goal_met or self.clock.steps >= self.clock.budget

    @property
    def checkpoint_is_due(self) -> bool:
        return self.run_is_over or self._is_due(self.settings.checkpoint.every)

    @property
    def wall_seconds(self) -> float:
        return self.earlier_seconds + time.perf_counter() - self.began

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.spent[phase] += time.perf_counter() - began

    def after_round(self, episodes: list[Episode], round_steps: int) -> None:
        self.episodes += episodes
        self.round_steps = round_steps
        self.observer.advanced(self.clock.steps)
        if self.run_is_over or self._is_due(self.settings.eval.every):
            with self.timing("eval"):
                evaluation = self._evaluate()
            self._log(evaluation)
            self.summarise("running")
        elif self._is_due(self.settings.log.every):
            self._log({})

    def checkpoint(self) -> None:
        with self.timing("checkpoint"):
            folder, keep = self.folder / "checkpoints", self.settings.checkpoint.keep
            self.save_latest_policy()  # which also refuses weights that are not finite
            save_checkpoint(folder, self.clock.steps, self.snapshot.take(), keep)

    def save_latest_policy(self) -> None:
        self._save_policy(self.folder / "policy.safetensors")

    def summarise(self, status: str, error: str | None = None) -> None:
        jobs = self.run.jobs
        main_job = jobs.get("algo") or next(iter(jobs.values()), None)
        summary = {
            "status": status,
            "steps": self.clock.steps,
            "budget": self.clock.budget,
            "updates": main_job.updates if main_job else 0,
            "wall_seconds": round(self.wall_seconds, 3),
            "eval": self.evaluation,
            **self.facts,
            **({"error": error} if error else {}),
        }
        write_summary(self.folder, summary)

    def state_dict(self) -> State:
        now = {"earlier_seconds": self.wall_seconds, "log_lengths": self.logs.lengths()}
        return {**super().state_dict(), **now}

    def _is_due(self, every: int) -> bool:
        return every > 0 and self.clock.steps % every < self.round_steps

    def _evaluate(self) -> dict[str, Any]:
        settings, steps = self.settings.eval, self.clock.steps
        rng = stream(self.settings.seed, "evaluation", steps)
        seeds = [draw_seed(rng) for _ in range(settings.episodes)]
        self.save_latest_policy()
        try:
            # Whatever a policy or a reporter draws here must not show in training.
            with torch.random.fork_rng(devices=[]):
                episodes = self.evaluator.play(self.run.policy, seeds)
                report = {tag: value for ask in self.run.reporters for tag, value in ask().items()}
        except Exception as error:
            raise RunError(f"{describe(error)}, in the evaluation at step {steps}.") from error

        self.evaluation = summarise(episodes)
        standing = [score_of(self.evaluation), self.evaluation["return_mean"]]
        if self.best is None or standing >= self.best:
            self.best = standing
            self._save_policy(self.folder / "best.safetensors")
        if settings.keep_policies:
            (self.folder / "policies").mkdir(exist_ok=True)
            self._save_policy(numbered(self.folder / "policies", steps))
            keep_newest(self.folder / "policies", settings.keep_policies)
        reached = settings.stop_at is not None and standing[0] >= settings.stop_at
        self.goal_met = self.observer.evaluated(steps, self.evaluation) or reached
        return {**report, **{f"eval/{name}": mean for name, mean in statistics(episodes).items()}}

    def _log(self, report: dict[str, Any]) -> None:
        if self.episodes:
            means = statistics([Episode(*episode) for episode in self.episodes])
            report.update({f"train/{name}": mean for name, mean in means.items()})
        for name, job in self.run.jobs.items():
            prefix = "train/" if name == "algo" else f"train/{name}/"
            report.update({prefix + metric: value for metric, value in job.metrics.items()})
        (steps, then), now = self.logged, time.perf_counter()
        report["time/steps_per_second"] = (self.clock.steps - steps) / (now - then)
        report["time/wall_seconds"] = self.wall_seconds
        report.update({f"time/{phase}_seconds": spent for phase, spent in self.spent.items()})
        self.logs.write(self.clock.steps, report)
        self.episodes, self.logged = [], (self.clock.steps, now)
        self.spent.clear()

    def _save_policy(self, path: Path) -> None:
        env = self.run.task.settings.model_dump(
            include={"id", "kwargs", "max_episode_steps", "pixels"}
        )
        save_policy(path, self.run.policy, env, self.clock.steps)
