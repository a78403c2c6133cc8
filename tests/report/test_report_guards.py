"""Reports on runs of different tasks, on damaged runs, and into folders that hold other files."""

import json
from pathlib import Path

import pytest
import yaml
from test_report import write_run

from rl_train.cli.report import main


def report(capsys, *args):
    assert main(["runs", "--json", *args]) == 0
    return json.loads(capsys.readouterr().out)


def change(folder, group, **settings):
    path = folder / ".hydra/config.yaml"
    config = yaml.safe_load(path.read_text())
    path.write_text(yaml.safe_dump({**config, group: {**config.get(group, {}), **settings}}))


@pytest.mark.parametrize(
    ("group", "settings", "usual", "other"),
    [
        ("env", {"kwargs": {"g": 2.0}}, "env.kwargs.g=default", "env.kwargs.g=2"),
        ("env", {"max_episode_steps": 5}, "env.max_episode_steps=null", "env.max_episode_steps=5"),
        ("env", {"pixels": {"render": True}}, "env.pixels.render=false", "env.pixels.render=true"),
        ("eval", {"max_steps": 5}, "eval.max_steps=null", "eval.max_steps=5"),
    ],
)
def test_other_tasks_are_ranked_together_only_on_request(group, settings, usual, other, capsys):
    write_run("usual", [1])
    change(write_run("other", [9]), group, **settings)

    apart = report(capsys)
    tasks = {one["task"]: one["iqm"] for one in apart["groups"]}
    assert tasks == {f"Toy {usual}": 1, f"Toy {other}": 9}
    assert apart["improvement"] == []
    (note,) = apart["notes"]
    assert other.partition("=")[0] in note
    assert main(["runs"]) == 0
    assert note in capsys.readouterr().out

    together = report(capsys, "--mix-tasks")
    assert [(one["task"], one["iqm"]) for one in together["groups"]] == [("Toy", 9), ("Toy", 1)]
    assert together["groups"][0]["group"] == f"td3 {other}"


def test_ways_of_learning_and_spelled_out_defaults_are_the_same_task(capsys):
    write_run("a", [1])
    change(write_run("b", [2]), "env", num_envs=4, mirrors=False, kwargs={}, max_episode_steps=None)
    result = report(capsys)
    assert ([one["task"] for one in result["groups"]], result["notes"]) == (["Toy", "Toy"], [])


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("metrics.jsonl", '{"eval/return": 1}', "metrics.jsonl, line 1: `step`"),
        ("metrics.jsonl", '{}\n{"step": "x", "eval/return": 1}', "line 2: `step`"),
        ("metrics.jsonl", '{"step": 1, "eval/return": NaN}', "`eval/return`"),
        ("metrics.jsonl", '["eval/return"]', "`step`"),
        ("summary.json", '{"status": "finished", "steps": 1, "wall_seconds": 1}', "`return_mean`"),
        (".hydra/config.yaml", "eval: {stop_at: soon}", "`eval.stop_at`"),
        (".hydra/config.yaml", "a: [", ".hydra/config.yaml"),
        (".hydra/overrides.yaml", "", ".hydra/overrides.yaml"),
    ],
)
def test_a_damaged_run_is_left_out_and_its_file_is_named(name, content, note, capsys):
    write_run("good", [1])
    (write_run("bad", [2], seed=1) / name).write_text(content)
    result = report(capsys)
    assert [one["scores"] for one in result["groups"]] == [[1]]
    (left_out,) = result["left_out"]
    assert left_out["status"] == "unreadable"
    assert note in left_out["note"]


def test_out_replaces_an_earlier_report_and_nothing_else(capsys):
    def files():
        return {path.name: path.read_bytes() for path in Path("out").iterdir()}

    write_run("a", [1])
    failed = write_run("b", [1], status="failed")
    Path("out").mkdir()
    Path("out/improvement.csv").write_text("mine")  # this report has no such table
    assert main(["runs", "--out", "out"]) == 0
    assert "left_out.csv" in files()

    failed.rename("elsewhere")
    write_run("c", [5], seed=1)
    assert main(["runs", "--out", "out"]) == 0
    assert "left_out.csv" not in files()
    assert b"Toy,td3,return,2,3.0" in files()["groups.csv"]
    assert files()["improvement.csv"] == b"mine"

    for name in ("curves_steps.png", "groups.csv", "report.html"):
        ours = files()[name]
        Path("out", name).write_text("mine")
        before = files()
        assert main(["runs", "--out", "out"]) == 2
        assert name in capsys.readouterr().err
        assert files() == before
        Path("out", name).write_bytes(ours)
