"""A score means one thing through a run."""

import argparse
import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from score_envs import Scripted
from support import QUIET, SMALL, TESTS, metrics, overrides, resume, train

import rl_train
from rl_train.cli.report import main as report
from rl_train.core.fingerprint import fingerprint
from rl_train.storage.migrations import best_evaluation
from rl_train.storage.tree_file import POLICY_FORMAT, read_tree
from rl_train.training.display import Display, Observer

TINY = f"algo=ppo {SMALL} env.num_envs=1 algo.rollout=16 algo.epochs=1 eval.every=16"
RUN = f"{TINY} env=score_envs:Outcome-v0"
WON = {"is_success": True}


class Script(Observer):
    """Sets what each evaluation in turn will find."""

    def __init__(self, outcomes):
        self.outcomes = iter(outcomes)

    def advanced(self, steps):
        Scripted.outcome = next(self.outcomes)


@pytest.fixture(autouse=True)
def _paying_one(monkeypatch):
    monkeypatch.setattr(Scripted, "outcome", (1.0, {}))


def play(outcomes, *texts):
    Scripted.outcome = outcomes[0]
    return train(RUN, f"steps={16 * len(outcomes)}", *texts, observer=Script(outcomes))


def best_step(run_dir):
    return read_tree(run_dir / "best.safetensors", "policy", POLICY_FORMAT)["step"]


def groups(capsys, *folders):
    capsys.readouterr()
    assert report([*map(str, folders), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["groups"]


def test_an_early_return_is_not_compared_with_later_success_rates():
    result = play([(3.0, {}), (2.0, WON), (9.0, {})])
    assert best_step(result.run_dir) == 32
    assert [line.get("eval/success_rate") for line in metrics(result.run_dir)] == [None, 1, 0]
    assert result.summary["eval"]["success_rate"] == 0


@pytest.mark.parametrize(
    ("stop_at", "outcomes", "steps"),
    [
        (0.9, [(3.0, {}), (4.0, {}), (2.0, WON), (0.0, {})], 48),
        (0.9, [(0.0, {"is_success": False}), (4.0, {}), (2.0, WON), (0.0, {})], 48),
        (0.9, [(-3.0, {}), (4.0, {}), (0.0, {})], 32),
        (10, [(3.0, {}), (4.0, WON), (12.0, WON), (0.0, {})], 48),
        (-5, [(-9.0, {"is_success": False}), (-4.0, WON), (0.0, {})], 32),
    ],
)
def test_stop_at_keeps_one_meaning(stop_at, outcomes, steps):
    assert play(outcomes, f"eval.stop_at={stop_at}").summary["steps"] == steps


@pytest.mark.parametrize(
    ("given", "best", "steps"),
    [
        ("algo.cost_limit=4", 48, 64),
        ("algo.cost_limit=0.5", 32, 64),  # none is within it, so the nearest
        ("algo.cost_limit=9 algo.final_cost_limit=4 algo.limit_changes_at=40", 48, 64),
        ("algo.cost_limit=4 eval.stop_at=5", 48, 48),
    ],
)
def test_the_best_policy_and_an_early_stop_keep_to_the_cost_limit(given, best, steps):
    pairs = [(9.0, 8), (2.0, 1), (5.0, 4), (8.0, 5)]
    result = play([(reward, {"cost": cost}) for reward, cost in pairs], "algo=cppo", given)
    assert (best_step(result.run_dir), result.summary["steps"]) == (best, steps)


def test_a_stored_pair_of_scores_is_read_by_the_runs_log():
    lines = [{"eval/return": 0.5}, {"eval/return": 0.2, "eval/success_rate": 0.2}]
    text = "".join(json.dumps({"step": 1, **line}) + "\n" for line in lines)
    Path("metrics.jsonl").write_text(text)
    pairs = [0.5, 0.5], [0.2, 0.2], [0.7, -3.0]
    assert [best_evaluation(pair, Path())["success_rate"] for pair in pairs] == [None, 0.2, 0.7]


def test_a_resume_that_evaluates_on_another_task_chooses_its_best_anew(capsys):
    run_dir = play([(9.0, {}), (5.0, {})]).run_dir
    first_best = (run_dir / "best.safetensors").read_bytes()
    resume(run_dir, "steps=48 eval.env.kwargs.pay=0.5")
    assert best_step(run_dir) == 48
    assert first_best in [path.read_bytes() for path in (run_dir / "superseded").iterdir()]
    (group,) = groups(capsys, run_dir, "--threshold", 2)
    assert (group["scores"], group["steps_to_threshold"]) == ([2.5], 48)


def test_extending_one_run_leaves_the_comparison_as_it_stood(capsys):
    for seed in (1, 2):
        Scripted.outcome = (float(seed), {})
        train(RUN, f"seed={seed} steps=24", folder=f"runs/{seed}")  # its last round is cut short
    before = groups(capsys, "runs")
    Scripted.outcome = (50.0, {})
    resume("runs/2", "steps=48")
    resume("runs/2", "steps=64")
    assert groups(capsys, "runs") == before
    assert before[0]["scores"] == [1, 2]

    resume("runs/1", "steps=64")
    assert [(one["steps"], one["scores"]) for one in groups(capsys, "runs")] == [(64, [50, 50])]


def test_each_lambda_is_its_own_task(capsys):
    for number, (pay, seed) in enumerate([(1, 0), (2, 0), (3, 0), (3, 1)]):
        given = overrides(QUIET, TINY, f"steps=16 seed={seed} hydra.run.dir=runs/{number}")
        rl_train.train(given, env=lambda pay=pay: Scripted(pay))
    found = groups(capsys, "runs")
    assert sorted(one["scores"] for one in found) == [[1], [2], [3, 3]]
    assert len({one["task"] for one in found}) == 3

    again = {"rerun": "runs/0", "hydra.run.dir": "runs/4"}
    rl_train.train(again, env=lambda: Scripted(4))
    assert len(groups(capsys, "runs")) == 4


def test_a_function_is_known_by_its_code_and_by_what_it_reads():
    def from_args(**given):
        args = argparse.Namespace(**given)
        return lambda: Scripted(args.pay * given["scale"])

    def from_all(**given):
        given["itself"] = given
        return lambda: Scripted(**given)

    different = [
        lambda: Scripted(1),
        lambda: Scripted(2),
        lambda: Scripted(pay=-Scripted.outcome[0]),
        partial(Scripted, 1),
        partial(Scripted, pay=2),
        from_args(pay=1, scale=1, seed=0),
        from_args(pay=2, scale=1, seed=0),
        from_args(pay=1, scale=2, seed=0),
        from_all(pay=1),
        from_all(pay=2),
    ]
    assert len(set(map(fingerprint, different))) == len(different)
    assert fingerprint(from_args(pay=1, scale=1, seed=7)) == fingerprint(different[5])
    assert fingerprint(lambda: Scripted(1)) == fingerprint(different[0])


def test_runs_from_before_a_setting_existed_share_its_defaults_group(capsys):
    former = "env.action_masks=false env.vary_instances=true"
    for seed, given in enumerate([former, "", "algo.recurrent=true"]):
        train(RUN, f"steps=16 seed={seed}", given, folder=f"runs/{seed}")
    path = Path("runs/0/.hydra/config.yaml")
    newer = (
        "  recurrent: false",
        "  success: last",
        "  clip_rewards: false",
        "init: null",
    )
    lines = path.read_text().splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith(newer)]
    assert len(kept) < len(lines) - 2
    path.write_text("".join(kept))
    assert sorted(one["seeds"] for one in groups(capsys, "runs")) == [1, 2]


def test_a_released_run_is_of_the_same_task_as_todays(capsys):
    released = shutil.copytree(TESTS / "fixtures/format1/run", "runs/released")
    todays = shutil.copytree(released, "runs/todays")
    resume(todays)
    stored = Path(released, "summary.json")
    stored.write_text(stored.read_text().replace("interrupted", "finished"))
    path = Path(todays, ".hydra/config.yaml")
    path.write_text(path.read_text().replace("seed: 0", "seed: 1", 1))
    assert [(one["task"], one["seeds"]) for one in groups(capsys, "runs")] == [("Plane", 2)]


def test_the_panel_spells_out_escape_codes(capsys):
    Display().started({"folder": "a\x1b[2J\nb"}, 0, 10)
    assert capsys.readouterr().out == "folder: a\\x1b[2J\\nb\n"
