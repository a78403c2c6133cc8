"""A stored run of each family goes on as it would have under the release that wrote it.

Each folder of fixtures/released_runs is from version 0.1.0, and each of fixtures/runs_0.2.0 holds
something that version was the first to store. Their paths were made relative. Never make them
again: a change that fails these tests needs a migration.

run/                 stopped by a signal at step 100 of 160, or at the end of that round
played.npz           observations, and the stored policy's actions for them
resumed.json         the summary that the release reached on resuming
resumed.safetensors  its final policy, whose actions are in played.npz too
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import TESTS, metrics, resume, summary

import rl_train
from rl_train.cli import evaluate, report
from rl_train.evaluation.loading import open_policy
from rl_train.storage.tree_file import read_tree, write_tree

RELEASES = {
    "released_runs": "goals sac ppo recurrent c51 vtrace pets gail pixels",
    "runs_0.2.0": "default objects robot rollouts demos flow",
}
RUNS = [f"{release}/{name}" for release, names in RELEASES.items() for name in names.split()]


@pytest.fixture(params=RUNS)
def played(request):
    shutil.copytree(TESTS / "fixtures" / request.param, ".", dirs_exist_ok=True)
    if Path("recording.npz").exists():
        point_at(Path("recording.npz").resolve())
    with np.load("played.npz") as file:
        return dict(file)


def point_at(demos):
    """The release wrote this path in full."""
    (checkpoint,) = Path("run/checkpoints").iterdir()
    state = read_tree(checkpoint, "checkpoint", 1)
    state["about"]["settings"]["demos"] = str(demos)
    write_tree(checkpoint, "checkpoint", 1, state)


def actions_of(path, played):
    keys = [name.partition("/")[2] for name in played if name.startswith("observations/")]
    rows = zip(*(played[f"observations/{key}"] for key in keys), strict=True)
    observations = played.get("observations", [dict(zip(keys, row, strict=True)) for row in rows])
    policy = rl_train.load_policy(path)
    policy.reset()
    return [policy.act(observation) for observation in observations]


def tensors_of(path):
    return open_policy(Path(path)).policy.state_dict()


def test_a_released_run_acts_resumes_and_reports_as_it_did(played, capsys):
    np.testing.assert_allclose(actions_of("run", played), played["actions"], atol=1e-4)
    curve, reached = metrics("run"), json.loads(Path("resumed.json").read_text())
    assert summary("run")["status"] == "interrupted"

    finished = resume("run").summary
    assert finished["status"] == "finished"
    assert (finished["steps"], finished["updates"]) == (reached["steps"], reached["updates"])
    assert metrics("run")[: len(curve)] == curve
    # Processors round differently. One update moves a weight by ten times this or more.
    ours, theirs = tensors_of("run/policy.safetensors"), tensors_of("resumed.safetensors")
    torch.testing.assert_close(ours, theirs, atol=3e-5, rtol=1e-3)
    np.testing.assert_allclose(actions_of("run", played), played["resumed_actions"], atol=1e-3)
    score = reached["eval"]["return_mean"]
    assert finished["eval"]["return_mean"] == pytest.approx(score, rel=0.02)

    assert evaluate.main(["run", "--episodes=1"]) == 0
    capsys.readouterr()
    assert report.main(["run"]) == 0
    assert finished["env"] in capsys.readouterr().out
