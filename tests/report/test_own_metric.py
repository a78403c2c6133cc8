"""Ranking by any logged value, thresholds above idle, and findings."""

import json
from pathlib import Path

import pytest
from support import metrics
from test_equal_steps import amend, scores
from test_report import write_run
from test_report_guards import report

from rl_train.cli.report import main


def with_energy(folder, *energies):
    lines = zip(metrics(folder), energies, strict=True)
    texts = (json.dumps({**line, "eval/info/energy": energy}) + "\n" for line, energy in lines)
    (folder / "metrics.jsonl").write_text("".join(texts))


def test_groups_are_ranked_by_a_logged_value_at_a_step(capsys):
    with_energy(write_run("a", [1, 2, 3]), 9, 7, 1)
    with_energy(write_run("b", [1, 2, 4], algo="ppo"), 5, 4, 3)
    write_run("c", [1, 2, 9], algo="sac")
    assert scores(report(capsys, "--metric=energy")) == [(300, "ppo", [3]), (300, "td3", [1])]
    result = report(capsys, "--metric=eval/info/energy", "--minimise", "--threshold=4")
    assert scores(result) == [(300, "td3", [1]), (300, "ppo", [3])]
    assert [one["steps_to_threshold"] for one in result["groups"]] == [300, 200]
    assert result["improvement"][0]["probability"] == 1
    assert [one["status"] for one in result["left_out"]] == ["unmeasured"]
    result = report(capsys, "--metric=energy", "--minimise", "--at=1.5e2")
    assert scores(result) == [(150, "ppo", [4.5]), (150, "td3", [8])]


def test_a_run_without_a_simulator_is_ranked_by_its_loss(capsys):
    with_energy(folder := write_run("a", [1, 2]), 9, 7)
    amend(folder, eval={"validation_loss": 7})
    assert scores(report(capsys, "--metric=energy")) == [(200, "td3", [7])]
    assert report(capsys)["left_out"][0]["status"] == "unmeasured"


@pytest.mark.parametrize(
    ("typed", "message"),
    [("--metric=energi", "eval/info/energy?"), ("--at=900", "100 and 200"), ("--at=0", "whole")],
)
def test_what_was_not_logged_is_refused(capsys, typed, message):
    with_energy(write_run("a", [1, 2]), 9, 7)
    assert main(["runs", typed]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("last", "reached"), [(166, 0), (1160, 1)])
def test_standing_still_never_reaches_the_default_threshold(capsys, last, reached):
    idle = {"return_mean": 160, "return_std": 10, "success_rate": None}
    amend(write_run("a", [0, 162, last]), idle=idle)
    (group,) = report(capsys)["groups"]
    assert (group["threshold"], group["reached"]) == (1060 if reached else 180, reached)


def test_findings_are_listed_as_text_for_unfinished_runs_too(capsys):
    findings = [{"code": "constant_reward", "message": "Paid <b>0</b>."}]
    amend(write_run("a", [1], status="interrupted"), findings=findings)
    assert report(capsys, "--out=out")["findings"] == [{"run": "runs/a", **findings[0]}]
    assert "Paid &lt;b&gt;0" in Path("out/report.html").read_text()
    assert main(["runs", "--out=out"]) == 0
    assert "constant_reward" in capsys.readouterr().out
