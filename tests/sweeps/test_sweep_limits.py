"""Large sweeps, lists of paths, and the machines that jobs are given."""

import os
import resource
from pathlib import Path

import optuna
import pytest
import torch
from support import QUIET, command, overrides
from test_sweeps import grid_jobs

from rl_train.cli.train import main
from rl_train.config.compose import Composer
from rl_train.core.errors import InputError
from rl_train.sweeps import grid, on_local, on_slurm
from rl_train.sweeps.board import Board, Row
from rl_train.sweeps.grid import Grid
from rl_train.sweeps.jobs import Sweep
from rl_train.sweeps.mailbox import Progress
from rl_train.sweeps.optuna_search import _best_file, search_space


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("seed=range(1000000000)", "seed=range(1000000000) has more than 10,000 values"),
        ("seed=shuffle(range(1000000000))", "more than 10,000 values"),
        ("algo.gamma=range(0,1,1e-12)", "more than 10,000 values"),
        ("algo.gamma=range(0,inf,0.5)", "more than 10,000 values"),
        ("seed=range(1000) steps=range(1,1001)", "1,000,000 jobs (1,000 of seed x 1,000 of steps)"),
        ("seed=range(1,5,0)", "a step of 0"),
        ("search=optuna algo.gamma=range(0,1,1e-12)", "more than 10,000 values"),
        ("search=optuna algo.n_step=1,2 search.trials=1000000000", "search.trials"),
        ("seed=range(5000) launcher.jobs=5000", "at most 1,024"),
    ],
)
def test_a_sweep_over_the_limit_is_refused_within_little_memory_and_time(given, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    process = command("rl-train", "-m", *given.split(), preexec_fn=cap)
    _, err = process.communicate()
    assert (process.returncode, message in err) == (2, True), err
    assert list(Path().iterdir()) == []


def test_a_search_draws_from_a_range_too_long_to_list():
    swept = Sweep(["search=optuna", "+env.kwargs.size=range(1,1000000000000,2)"], None).swept
    expected = optuna.distributions.IntDistribution(1, 999_999_999_999, step=2)
    assert search_space(swept) == {"+env.kwargs.size": expected}


def test_a_large_sweep_composes_few_jobs_before_its_first(monkeypatch):
    composed, compose = [], Composer.compose
    monkeypatch.setattr(Composer, "compose", lambda *a: composed.append(a) or compose(*a))
    monkeypatch.setattr(grid, "CHECK_SECONDS", 0)
    monkeypatch.setattr(grid, "MIN_CHECKED_JOBS", 2)
    plan = Grid(Sweep(["seed=range(1000)"], None))
    job, _ = plan.next_job()
    assert (plan.total, job.name, len(composed)) == (1000, "seed=0", 2)


@pytest.mark.parametrize(
    ("swept", "message"),
    [
        ("algo.gamma=0.1,0.2,0.3,0.4,0.5,0.6,0.7,7,0.8", "algo.gamma=7"),
        ("algo=td3,sac,ddpg,ppo,a2c,trpo,redq,sacc,random", "sacc"),
    ],
)
def test_a_bad_value_deep_in_a_large_sweep_is_the_first_to_be_checked(swept, message, monkeypatch):
    composed, compose = [], Composer.compose
    monkeypatch.setattr(Composer, "compose", lambda *a: composed.append(a) or compose(*a))
    monkeypatch.setattr(grid, "CHECK_SECONDS", 600)
    with pytest.raises(InputError, match=message):
        Grid(Sweep([swept, "seed=range(100)"], None))
    assert len(composed) == 2


@pytest.mark.sampled(0)
def test_a_job_that_is_refused_late_fails_alone(monkeypatch, capsys):
    monkeypatch.setattr(grid, "CHECK_SECONDS", 0)
    monkeypatch.setattr(grid, "MIN_CHECKED_JOBS", 1)
    given = "algo=ppo env=CartPole steps=16 algo.gamma=0.5,7,0.9 launcher.jobs=1 hydra.sweep.dir=s"
    assert main(["-m", *overrides(QUIET, given)]) == 1
    out, err = capsys.readouterr()
    assert err.count("algo.gamma=7 failed: algo.gamma=7") == 1
    assert "1 failed, 2 finished" in out

    assert main(["-m", *overrides(QUIET, given)]) == 1
    assert len(list(Path("s").glob("*/events.*"))) == 2, "finished jobs are not run again"


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ("a.npz,b (2)/é.npz", ["a.npz", "b (2)/é.npz"]),
        (r"'a,1',b\,2", ["a,1", "b,2"]),
        ("algo=td3,seed=1", ["algo=td3,seed=1"]),
    ],
)
def test_a_list_of_paths_is_a_job_for_each(value, paths, tmp_path):
    for path in paths:
        Path(path).mkdir(parents=True)
    jobs = grid_jobs(["algo=bc", f"demos={value}"])
    assert [job.composed.raw["demos"] for job in jobs] == [str(tmp_path / path) for path in paths]


def test_the_closing_table_ranks_each_task_by_itself(capsys):
    def row(name, task, score):
        return Row(name, task, 1, Progress("finished", 1, {"return_mean": score, **no_success}))

    no_success = {"return_std": 0.0, "success_rate": None}
    rows = [row("low", "a", 1), row("other", "b", 2), row("high", "a", 3), Row("waiting")]
    Board(rows, total=4).rank()
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines[2:5]] == [
        ["1", "high"],
        ["2", "low"],
        ["1", "other"],
    ]
    assert lines[5:] == [
        "The jobs' tasks differ, so each task has its own ranks.",
        "3 finished, 1 queued",
    ]


def test_a_search_leaves_a_users_own_best_file_alone():
    Path("best.yaml").write_text("steps: 5\n")
    assert _best_file(Path()) == Path("best_2.yaml")


@pytest.mark.parametrize(
    ("visible", "count", "expected"),
    [
        (None, 3, ["0", "1", "2", "0"]),
        ("5, GPU-ab", 2, ["5", "GPU-ab", "5", "GPU-ab"]),
        ("", 0, [""] * 4),
        (None, 0, [None] * 4),
    ],
)
def test_gpus_are_dealt_out_by_slot(visible, count, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    for slot, gpu in enumerate(expected):
        environment = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
        monkeypatch.setattr(os, "environ", environment)
        on_local.take_gpu(slot)
        assert environment.get("CUDA_VISIBLE_DEVICES") == gpu


def test_the_question_to_slurm_ignores_the_users_filters(tmp_path, monkeypatch):
    squeue = tmp_path / "squeue"
    squeue.write_text('#!/bin/sh\n[ -n "$SQUEUE_PARTITION$SQUEUE_STATES" ] || echo 17\n')
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    monkeypatch.setenv("SQUEUE_STATES", "PD")
    monkeypatch.setattr(on_slurm, "SQUEUE_SECONDS", 0)
    queue = on_slurm._Queue()
    assert (queue.holds("17"), queue.holds("18")) == (True, False)
