"""`env.log_info`, and `rl-eval` over a grid of conditions."""

import json
from pathlib import Path

import pytest
from PIL import Image
from support import QUIET, metrics, train

from rl_train.cli.evaluate import main

GRID = ["--set=env.kwargs.gain=0,0.5", "--set=env.max_episode_steps=range(2,5)", "--episodes=2"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    typed = "algo=random env=planted_envs:Gauged-v0 steps=20 env.log_info=[terms,rew/*]"
    return str(train(QUIET, typed, folder=tmp_path_factory.mktemp("metered") / "run").run_dir)


def test_nested_entries_and_patterns_give_means_and_sums(run, capsys):
    means = {"terms/gain": 0.2, "terms/deep/two": 2, "rew/one": 1, "rew/half": 0.5}
    expected = {f"train/info/{key}": mean for key, mean in means.items()}
    expected |= {f"train/info_sum/{key}": 20 * mean for key, mean in means.items()}
    logged = {tag: value for tag, value in metrics(run)[-1].items() if "train/info" in tag}
    assert logged == pytest.approx(expected)
    assert main([run, "--episodes=2"]) == 0
    assert "rew/half 0.500 10.0" in " ".join(capsys.readouterr().out.split())


def test_a_grid_scores_every_combination(run, capsys):
    assert main([run, *GRID, "--json", "--heatmap=map.png", "--metric=info_sum/terms/gain"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert [(*one["set"].values(), one["info_sum"]["terms/gain"]) for one in results] == [
        (gain, steps, gain * steps) for gain in (0, 0.5) for steps in (2, 3, 4)
    ]
    assert Image.open("map.png").format == "PNG"


def test_a_condition_that_fails_is_named_and_loses_no_other(run, capsys):
    assert main([run, "--set=env.max_episode_steps=3,-1", "--episodes=1"]) == 2
    out, err = capsys.readouterr()
    assert [line.split()[0] for line in out.splitlines()] == ["env.max_episode_steps", "3"]
    assert "With env.max_episode_steps=-1" in err


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ([*GRID, "--heatmap=mine.png"], "mine.png exists"),
        (["--heatmap=map.png"], "one or two"),
        ([*GRID, "--record=a.npz"], "one value"),
        ([*GRID, "--set=env.kwargs.gain=1"], "twice"),
        (["--set=env.kwargs.gain=range(1000000000)"], "1,000 conditions"),
        (["--set=env.kwargs.gain=interval(0,1)"], "list the values"),
    ],
)
def test_a_bad_grid_is_refused(run, capsys, typed, message):
    Path("mine.png").write_text("mine")
    assert main([run, *typed]) == 2
    assert message in capsys.readouterr().err
    assert Path("mine.png").read_text() == "mine"
