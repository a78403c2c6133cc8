"""Reports compare runs by one measure, at equal steps."""

import json
from pathlib import Path

import pytest
from test_report import write_run
from test_report_guards import change, report

from rl_train.cli.report import main


def amend(folder, **entries):
    path = folder / "summary.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **entries}))


def cut(name, returns, seed=0, **settings):
    amend(write_run(name, returns, seed, **settings), stopped_by="max_minutes", budget=400)


def scores(result):
    return [(one["steps"], one["group"], one["scores"]) for one in result["groups"]]


def test_a_seed_that_was_cut_short_is_not_averaged_with_a_whole_one(capsys):
    cut("a", [0], seed=1)
    cut("b", [0], seed=2)  # it was started again, and that one counts
    write_run("c", [1, 2, 3, 4], seed=2)
    result = report(capsys)
    assert scores(result) == [(400, "td3", [4])]
    left_out = {Path(one["run"]).name: one["status"] for one in result["left_out"]}
    assert left_out == {"a": "stopped", "b": "repeated"}


def test_runs_that_were_all_cut_short_meet_at_the_last_step_that_they_share(capsys):
    cut("a", [1, 2], seed=1)
    cut("b", [3, 4, 90], seed=2)
    assert scores(report(capsys)) == [(200, "td3", [2, 4])]


def test_a_longer_budget_competes_with_its_score_at_the_shorter_one(capsys):
    amend(write_run("short", [1, 5]), steps=152, budget=150)
    write_run("long", [0, 4, 90], algo="ppo")
    result = report(capsys, "--threshold", "3")
    assert scores(result) == [(150, "td3", [5]), (150, "ppo", [2]), (300, "ppo", [90])]
    assert [one["reached"] for one in result["groups"]] == [1, 0, 1]
    assert [(one["group"], one["steps"]) for one in result["improvement"]] == [("td3", 150)]


def test_a_run_that_met_stop_at_keeps_its_score_to_the_end_of_its_budget(capsys):
    amend(write_run("early", [9], seed=1), budget=300)
    write_run("late", [1, 2, 3], seed=2)
    assert scores(report(capsys)) == [(300, "td3", [9, 3])]


def test_a_run_whose_extension_is_under_way_stays_in_its_group(capsys):
    end = {"steps": 200, "budget": 200, "stop_at": None, "wall_seconds": 4.0}
    end["eval"] = {"return_mean": 2}
    amend(write_run("a", [1, 2, 70], status="running"), earlier_ends=[end], budget=900)
    result = report(capsys)
    assert (scores(result), result["left_out"]) == ([(200, "td3", [2])], [])
    assert "extended" in result["notes"][0]


def test_a_group_over_its_cost_limit_ranks_below_one_within_it(capsys):
    for kp, mean, cost in [(1, 9, 4.5), (2, 3, 4.0)]:
        final = {"return_mean": mean, "cost_mean": cost, "cost_limit": 4}
        amend(write_run(str(kp), [mean], kp=kp), eval=final)
    result = report(capsys)
    assert [one["iqm"] for one in result["groups"]] == [3, 9]
    assert "algo.kp=1" in result["notes"][0]


def test_a_success_that_only_an_earlier_evaluation_had_is_still_the_measure(capsys):
    line = {"step": 100, "eval/return": 7, "eval/success_rate": 0.5}
    (write_run("a", [7, 3]) / "metrics.jsonl").write_text(json.dumps(line))
    (group,) = report(capsys)["groups"]
    assert (group["metric"], group["scores"]) == ("success_rate", [0])


@pytest.mark.parametrize("options", [["--list"], [], ["--out", "o\x1b[31m"]])
def test_escape_codes_in_names_are_spelled_out(options, capsys):
    name = "é\x1b]0;title\x07\x9b2J\u202e"
    amend(write_run(name, [1], algo=name, env=name), name=name)
    write_run(f"failed {name}", [1], status="failed")
    assert main(["runs", *options]) == 0
    out = capsys.readouterr().out
    assert r"é\x1b]0;title\x07\x9b2J\u202e" in out
    assert not set(out) & set("\x1b\x07\x9b\u202e")


def test_a_secret_that_a_released_run_stored_is_shown_as_its_reference(capsys):
    reference = "${oc.env:TOKEN}"
    for seed, held in enumerate(["hunter2", reference]):
        change(folder := write_run(str(seed), [1], seed), "env", kwargs={"token": held})
        (folder / ".hydra/overrides.yaml").write_text(f"- +env.kwargs.token={reference}")
    write_run("without", [1])
    result = report(capsys)
    assert [one["seeds"] for one in result["groups"]] == [2, 1]
    assert "hunter2" not in str(result)
