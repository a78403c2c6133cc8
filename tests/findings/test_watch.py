"""Watching a run changes nothing in it, and survives a resume."""

import subprocess
import sys
from pathlib import Path

import planted_envs
import pytest
from support import SMALL, metrics, resume, train, train_until, weights

from rl_train.training import watch
from rl_train.training.display import Display

LIGHT = f"algo=td3 {SMALL} algo.learning_starts=100 algo.round_steps=50 algo.updates_per_step=0.05"
RUN = f"env=planted_envs:Rover-v0 +env.kwargs.sign=0 {LIGHT} steps=800"


def test_a_watched_run_learns_the_same_and_resumes_to_the_same_findings(
    monkeypatch, capsys, caplog
):
    watched = train(RUN, observer=Display())
    shown, (finding, *_) = capsys.readouterr().out, watched.summary["findings"]
    assert finding["message"].startswith("Each of 800 steps paid 0,")
    assert f"Finding constant_reward: {finding['message']}" in shown
    assert caplog.text.count("constant_reward") == 1
    assert "idle return 0.00 | training return 0.00 -> 0.00 | distance " in shown
    assert 0 < metrics(watched.run_dir)[-1]["eval/goal_distance"] < 8**0.5

    train_until(600, RUN, folder=Path("stopped"))
    assert resume("stopped").summary["findings"] == watched.summary["findings"]
    monkeypatch.setattr(watch, "MIN_STEPS", 10**9)
    unwatched = train(RUN)
    assert "idle" not in unwatched.summary
    assert weights(watched.run_dir) == weights(unwatched.run_dir) == weights("stopped")


def test_a_single_instance_takes_no_step_for_the_watch(monkeypatch):
    moves = []
    monkeypatch.setattr(planted_envs.Unpaid, "move", lambda _, action: moves.append(action[0]))
    typed = f"env=planted_envs:Unpaid-v0 {LIGHT} steps=500 env.single_instance=true"
    assert train(typed).summary["findings"][0]["code"] == "constant_reward"
    watched, moves[:] = list(moves), []
    monkeypatch.setattr(watch, "MIN_STEPS", 10**9)
    train(typed)
    assert moves == watched


@pytest.mark.sampled(0)
def test_a_simulator_that_fails_in_the_baseline_costs_only_the_baseline(monkeypatch):
    def move(_, action):
        if not action.any():
            raise RuntimeError("no signal")

    monkeypatch.setattr(planted_envs.Unpaid, "move", move)
    summary = train(f"env=planted_envs:Unpaid-v0 {LIGHT} steps=500").summary
    assert (summary["status"], "idle" in summary) == ("finished", False)


MODULE = """
import gymnasium, planted_envs
MODEL = "scene.xml"
class Arm(planted_envs.Thermostat): ...
gymnasium.register("OwnArm-v0", Arm, max_episode_steps=5)
"""


def test_a_resume_names_the_modules_and_models_that_have_changed(caplog, monkeypatch):
    Path("own_arm.py").write_text(MODULE)
    Path("scene.xml").write_text('<compiler meshdir="parts"/><mesh file="hand.stl"/>')
    Path("parts").mkdir()
    Path("parts/hand.stl").write_text("solid")
    monkeypatch.syspath_prepend(Path.cwd())
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in "init -q", "commit -q --allow-empty -m first":
        subprocess.run([*git, *words.split()], check=True)
    (branch,) = Path(".git/refs/heads").iterdir()

    run = train(f"env=own_arm:OwnArm-v0 {LIGHT} algo.round_steps=10 steps=10")
    assert run.summary["provenance"]["git_commit"] == branch.read_text().strip()
    resume(run.run_dir, "steps=20")
    assert "Changed" not in caplog.text
    Path("own_arm.py").write_text(MODULE + "# edited\n")
    Path("parts/hand.stl").write_text("hollow")
    (earlier,) = resume(run.run_dir, "steps=30").summary["earlier_provenance"]
    del sys.modules["own_arm"]
    assert "Changed since this run last trained: own_arm, hand.stl." in caplog.text
    assert earlier == {**run.summary["provenance"], "until_step": 20}
