"""Sweeps rank and prune by one measure at equal steps."""

import dataclasses
import json
from pathlib import Path

import pytest
from support import QUIET, SMALL, overrides, resume, train

from rl_train.config.compose import Composer
from rl_train.core.errors import InputError
from rl_train.sweeps import worker
from rl_train.sweeps.board import Board, Row
from rl_train.sweeps.config import OptunaConfig
from rl_train.sweeps.experiment_file import write_experiment
from rl_train.sweeps.jobs import Sweep, SweepJob
from rl_train.sweeps.mailbox import Mailbox, Progress
from rl_train.sweeps.optuna_search import OptunaSearch
from rl_train.sweeps.run_folders import earlier_progress

RUN = f"env=sweep_envs:Paid-v0 algo=ppo {SMALL} env.num_envs=1 algo.rollout=16 algo.epochs=1"


def job(*texts):
    return Composer().compose(overrides(QUIET, RUN, "hydra.run.dir=run", *texts))


def result(mean, success=None, **more):
    return {"return_mean": mean, "success_rate": success, **more}


def ranks(capsys, *rows):
    Board(list(rows), len(rows)).rank()
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[2 : 2 + len(rows)]]
    return {words[1]: int(words[0]) for words in lines if words[0].isdigit()}


def test_the_closing_table_ranks_by_one_measure_within_a_budget(capsys):
    def row(name, evaluation, budget=100, status="finished"):
        return Row(name, "task", budget, Progress(status, budget, evaluation))

    assert ranks(
        capsys,
        row("never", result(3.0)),
        row("won", result(2.0, 0.5)),
        row("costly", result(9.0, 1.0, cost_mean=5, cost_limit=4)),
        row("cut", result(9.0, 1.0), status="stopped"),
        row("longer", result(9.0, 1.0), budget=900),
    ) == {"won": 1, "never": 2, "costly": 3, "longer": 1}


def test_a_job_that_max_minutes_cuts_short_has_not_finished():
    worker.run_job(
        worker.Order(job("steps=1500 max_minutes=1e-9"), 1, Mailbox(Path()), Path.cwd(), False)
    )
    progress = Mailbox(Path()).progress()
    assert (progress.status, progress.steps) == ("stopped", 16)


def test_a_repeated_sweep_ranks_the_scores_that_it_asked_for():
    train(RUN, "steps=16", folder="run")
    with pytest.raises(InputError, match="other `eval` settings"):
        earlier_progress(job("steps=16 eval.max_steps=3"))
    resume("run", "steps=32")
    progress = earlier_progress(job("steps=16"))
    assert (progress.status, progress.steps) == ("finished", 16)


class Search:
    """A search whose trials are told what they scored."""

    def __init__(self, monkeypatch, **settings):
        given = overrides(RUN, "steps=100 search=optuna hydra.sweep.dir=. algo.gamma=interval(0,1)")
        self.sweep, self.settings = Sweep(given, None), OptunaConfig(trials=99, **settings)
        first = self.sweep.first

        def composed(number, name, chosen):
            place = dataclasses.replace(first, run_dir=Path(name))
            return SweepJob(name, place)

        monkeypatch.setattr(self.sweep, "job", composed)
        self.restart()

    def restart(self):
        self.plan = OptunaSearch(self.sweep, self.settings)

    def begin(self):
        _, self.row = self.plan.next_job()
        return self.plan.trials[self.row].params["algo.gamma"]

    def show(self, curve, status):
        Path(self.row.name).mkdir(exist_ok=True)
        lines = [{"step": step, "eval/return": one["return_mean"]} for step, one in curve.items()]
        Path(self.row.name, "metrics.jsonl").write_text("\n".join(map(json.dumps, lines)))
        last = max(curve)
        self.row.progress = Progress(status, last, curve[last], last)
        if status != "running":
            self.plan.job_ended(self.row)

    def play(self, curve, status="finished", budget=100):
        self.begin()
        self.row.budget = budget
        self.show(curve, status)
        return self.row.name

    def best(self):
        return self.plan.best_first()[0].name


def test_trials_are_pruned_though_their_evaluations_fall_on_other_steps(monkeypatch):
    search = Search(monkeypatch, random_trials=2)
    search.play({30: result(0), 60: result(6), 100: result(9)})
    search.play({32: result(4), 64: result(4), 100: result(9)})
    search.restart()
    search.begin()
    for mean, is_pruned in [(3.4, True), (3.6, False)]:  # the median at step 45 is (3 + 4) / 2
        search.show({10: result(mean), 45: result(0)}, "running")
        assert search.plan.should_prune(search.row) == is_pruned


def test_a_search_seeks_success_and_not_the_returns_of_trials_without_any(monkeypatch):
    search, drawn = Search(monkeypatch, random_trials=8), []
    for _ in range(24):
        drawn.append(gamma := search.begin())
        search.show({100: result(2, 1 - gamma) if gamma < 0.4 else result(3 + gamma)}, "finished")
    assert sum(gamma < 0.4 for gamma in drawn[8:]) >= 12
    assert search.plan.conclude()[0] == f"Best: algo.gamma={min(drawn)}"


def test_a_search_compares_trials_at_equal_steps(monkeypatch):
    search = Search(monkeypatch)
    quick = search.play({20: result(1), 40: result(5)}, "stopped")
    search.play({20: result(1), 40: result(4), 60: result(8)}, "stopped")
    assert (search.best(), search.plan.succeeded) == (quick, True)
    whole = search.play({100: result(2)})
    assert search.best() == whole
    search.play({100: result(1), 500: result(50)}, budget=500)
    assert search.best() == whole


def test_a_best_file_keeps_task_knowledge_that_was_kept_by_typing():
    given = "env=FetchReach env.wrappers=[gymnasium.wrappers.ClipAction] env.mirrors=true"
    best = Composer().compose(given.split())
    write_experiment(Path("experiment/best.yaml"), best, Composer(), "")
    again = Composer(".").compose(["+experiment=best"]).config()
    assert again.env.knowledge.symmetries
    assert again.flat() == best.config().flat()


def test_an_edit_to_a_config_file_does_not_reach_the_later_jobs_of_a_sweep(tmp_path):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/ours.yaml").write_text("steps: 48\n")
    sweep = Sweep(["+experiment=ours", "seed=1,2"], Path("mine"))
    Path("mine/experiment/ours.yaml").write_text("steps: 9000\n")
    later = sweep.job(1, "second", ["seed=2"]).composed
    assert (later.raw["steps"], later.config_dir) == (48, tmp_path / "mine")
    sources = [one.hydra["runtime"]["config_sources"] for one in (sweep.first, later)]
    assert sources[0] == sources[1]


def test_a_failure_is_shown_with_its_escape_codes_spelled_out(capsys):
    Board([], 1).job_ended(Row("job", progress=Progress("failed", error="\x1b[2J")))
    assert capsys.readouterr().err == "job failed: \\x1b[2J\n"
