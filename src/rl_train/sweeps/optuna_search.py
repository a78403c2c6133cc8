"""`search=optuna`: trials drawn by TPE, pruned on their evaluations, and kept in SQLite."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, Trial, TrialState, create_trial
from sqlalchemy import URL

from rl_train.config.overrides import key_of
from rl_train.core.errors import InputError
from rl_train.storage.scores import merit
from rl_train.sweeps.board import Row
from rl_train.sweeps.config import OptunaConfig
from rl_train.sweeps.experiment_file import write_experiment
from rl_train.sweeps.jobs import SWEEP_GROUPS, Sweep, SweepJob, safe_name, values_of
from rl_train.sweeps.mailbox import Progress
from rl_train.sweeps.plan import Plan, row_for
from rl_train.sweeps.ranking import History, history_of, is_below_median, ranked

STUDY = "study.db"
STUDY_NAME = "rl-train"
ENDINGS = {
    "finished": TrialState.COMPLETE,
    "stopped": TrialState.PRUNED,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
# Overrides that may differ when a search is continued.
INCIDENTAL = (*SWEEP_GROUPS, "device", "checkpoint", "log")


def search_space(swept: Sequence[Override]) -> dict[str, BaseDistribution]:
    if not swept:
        raise InputError("search=optuna needs a range, such as algo.lr='interval(1e-4,1e-3)'.")
    if any(override.key_or_group == "seed" for override in swept):
        raise InputError("search=optuna would look for a lucky seed. Give seed one value.")
    space = {}
    for override in swept:
        try:
            space[override.get_key_element()] = _distribution(override)
        except ValueError as error:
            raise InputError(f"{override.input_line}: {error}") from error
    return space


class OptunaSearch(Plan):
    def __init__(self, sweep: Sweep, settings: OptunaConfig) -> None:
        self.sweep, self.settings, self.prunes = sweep, settings, settings.prune
        self.space = search_space(sweep.swept)
        self._task = str(sweep.first.raw["env"]["name"])
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        url = URL.create("sqlite", database=str(sweep.folder / STUDY))
        self.study = optuna.create_study(
            storage=url.render_as_string(),
            study_name=STUDY_NAME,
            direction="maximize",
            load_if_exists=True,
        )
        self._require_same_search()
        earlier = self.study.get_trials()
        self.rows = []
        self.ended: dict[Row, FrozenTrial] = {}  # with an evaluation
        self.histories: dict[Row, History] = {}
        for trial in earlier:
            if trial.state.is_finished():
                self.rows.append(self._earlier_row(trial))
                self._remember(self.rows[-1], trial)
        self.unfinished = [trial for trial in earlier if trial.state == TrialState.RUNNING]
        self.total = max(settings.trials, len(self.rows) + len(self.unfinished))
        self.trials: dict[Row, Trial] = {}
        self.folders: dict[Row, Path] = {}

    def next_job(self) -> tuple[SweepJob, Row] | None:
        if self.unfinished:
            trial = Trial(self.study, self.unfinished.pop(0)._trial_id)
        elif len(self.rows) < self.total:
            self.study.enqueue_trial(self._draw())
            trial = self.study.ask(self.space)
        else:
            return None
        name = _name(trial)
        try:
            job = self.sweep.job(trial.number, name, _chosen(trial))
            row = dataclasses.replace(row_for(job), task=self._task)  # all trials compete
        except InputError as error:  # a corner of the space that the settings refuse
            job = SweepJob(name, self.sweep.first)
            row = Row(name, self._task, progress=Progress("failed", error=str(error)))
        self.rows.append(row)
        self.trials[row], self.folders[row] = trial, job.composed.run_dir
        return job, row

    def should_prune(self, row: Row) -> bool:
        trial, steps = self.trials[row], row.progress.evaluated_at
        # A resumed trial may repeat an evaluation.
        if steps not in self.study._storage.get_trial(trial._trial_id).intermediate_values:
            trial.report(self._score(row), steps)
        finished = [
            history
            for other, history in self.histories.items()
            if other.progress.status == "finished" and steps <= other.budget
        ]
        is_due = self.settings.prune_after * row.budget <= steps < row.budget
        if not is_due or len(finished) < self.settings.random_trials:
            return False
        return is_below_median(history_of(row, self.folders[row]), finished)

    def job_ended(self, row: Row) -> None:
        """An interrupted trial stays open, for the next start to resume."""
        if (state := ENDINGS.get(row.progress.status)) is not None:
            trial = self.trials[row]
            trial.set_user_attr("budget", row.budget)
            trial.set_user_attr("progress", {**dataclasses.asdict(row.progress), "warnings": []})
            if state != TrialState.FAIL:
                trial.set_user_attr("history", history_of(row, self.folders[row]))
            value = self._score(row) if state == TrialState.COMPLETE else None
            self._remember(row, self.study.tell(trial, value, state))

    def best_first(self) -> list[Row]:
        if not self.histories:
            return []
        # A search over `steps` asks which budget ends best.
        return ranked(self.histories, "steps" not in map(key_of, self.space))

    def conclude(self) -> list[str]:
        row = next((row for row in self.best_first() if row.progress.status != "pruned"), None)
        if row is None:
            return ["No trial has finished."]
        best, path = self.ended[row], _best_file(self.sweep.folder / "experiment")
        job = self.sweep.job(best.number, _name(best), _chosen(best))
        summary = f"Trial {best.number} of a search: {row.score}"
        write_experiment(path, job.composed, self.sweep.files.composer, summary)
        return [f"Best: {' '.join(_chosen(best))}", f"Its settings are in {path}"]

    @property
    def succeeded(self) -> bool:
        statuses = {row.progress.status for row in self.rows}
        return bool(statuses & {"finished", "stopped"}) and statuses <= set(ENDINGS)

    def _remember(self, row: Row, trial: FrozenTrial) -> None:
        if trial.state != TrialState.FAIL and row.progress.evaluation:
            self.ended[row] = trial
            self.histories[row] = trial.user_attrs.get("history") or history_of(row)

    def _draw(self) -> dict[str, Any]:
        """TPE is shown ranks. A stored value cannot change when a later trial first succeeds."""
        seed = np.random.SeedSequence([self.settings.seed, len(self.rows)]).generate_state(1)[0]
        sampler = optuna.samplers.TPESampler(
            seed=int(seed), n_startup_trials=self.settings.random_trials
        )
        view = optuna.create_study(sampler=sampler, direction="minimize")
        for rank, row in enumerate(self.best_first()):
            params = self.ended[row].params
            view.add_trial(create_trial(params=params, distributions=self.space, value=rank))
        return view.ask(self.space).params

    def _score(self, row: Row) -> float:
        """For those who read the study: the success rate once any trial has had one."""
        results = (one.progress.evaluation or {} for one in self.rows)
        _, success_rate, mean = merit(row.progress.evaluation or {})
        return success_rate if any(r.get("success_rate") is not None for r in results) else mean

    def _earlier_row(self, trial: FrozenTrial) -> Row:
        progress = Progress(**trial.user_attrs.get("progress", {"status": "failed"}))
        return Row(_name(trial), self._task, trial.user_attrs.get("budget", 0), progress)

    def _require_same_search(self) -> None:
        given = [*self.sweep.fixed, *(str(override.input_line) for override in self.sweep.swept)]
        asked = sorted(item for item in given if key_of(item).partition(".")[0] not in INCIDENTAL)
        before = self.study.user_attrs.get("overrides", asked)
        has_results = self.study.get_trials(
            states=[TrialState.COMPLETE, TrialState.PRUNED, TrialState.RUNNING]
        )
        if before != asked and has_results:
            raise InputError(
                f"{self.sweep.folder} holds a search over {' '.join(before)}. Repeat those "
                "overrides to continue it, or choose another hydra.sweep.dir."
            )
        self.study.set_user_attr("overrides", asked)


def _distribution(override: Override) -> BaseDistribution:
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        assert sweep.start is not None
        assert sweep.end is not None
        if isinstance(sweep.start, int) and isinstance(sweep.end, int):
            return IntDistribution(sweep.start, sweep.end, log="log" in sweep.tags)
        return FloatDistribution(sweep.start, sweep.end, log="log" in sweep.tags)
    whole = sweep.range() if isinstance(sweep, RangeSweep) and not sweep.shuffle else None
    if isinstance(whole, range) and whole:
        low, high = sorted([whole[0], whole[-1]])
        return IntDistribution(low, high, step=abs(whole.step))
    return CategoricalDistribution(values_of(override))


def _best_file(folder: Path) -> Path:
    """best.yaml, unless that name is taken by a file that no search wrote."""
    names = ("best" if number == 1 else f"best_{number}" for number in itertools.count(1))
    paths = (folder / f"{name}.yaml" for name in names)
    return next(
        path for path in paths if not path.exists() or b" of a search: " in path.read_bytes()
    )


def _chosen(trial: Trial | FrozenTrial) -> list[str]:
    return [f"{key}={value}" for key, value in sorted(trial.params.items())]


def _name(trial: Trial | FrozenTrial) -> str:
    rounded = {
        key: f"{value:.3g}" if isinstance(value, float) else str(value)
        for key, value in sorted(trial.params.items())
    }
    return safe_name({"trial": str(trial.number), **rounded})
