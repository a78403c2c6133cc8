"""An environment's `state_dict`, and `env.schedule`."""

import json

import numpy as np
import pytest
from support import SMALL_OFF_POLICY, assembled, metrics, resume, train, train_until, weights

from rl_train import InputError, RunError
from rl_train.cli import evaluate
from rl_train.training import plan

LEVELS = f"algo=td3 env=stateful_envs:Levels-v0 {SMALL_OFF_POLICY} steps=140"
WIND = "+env.schedule.wind=[0,2]"


def scored(capsys, *arguments):
    capsys.readouterr()
    assert evaluate.main([*map(str, arguments), "--episodes=2", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["return_mean"] / 7


def test_evaluation_starts_from_trainings_state_and_the_schedules_end(capsys, caplog):
    result = train(LEVELS, WIND, "eval.episodes=3")
    # Twenty episodes have ended, and each evaluation episode raises the level once more.
    assert result.summary["eval"]["return_mean"] == pytest.approx(7 * (21 + 200))
    assert "different episodes" not in caplog.text
    assert scored(capsys, result.run_dir) == pytest.approx(21 + 200)
    bare = result.run_dir / "policy.safetensors"
    assert scored(capsys, bare, "--env=stateful_envs:Levels-v0") == pytest.approx(21 + 200)
    changes = "--set=env.kwargs.level=0", "--set=env.kwargs.wind=1"
    assert scored(capsys, result.run_dir, *changes) == pytest.approx(1 + 100)


def test_the_arguments_of_eval_env_beat_both():
    result = train(LEVELS, WIND, "steps=20 +eval.env.kwargs.level=4 +eval.env.kwargs.wind=1")
    assert result.summary["eval"]["return_mean"] == pytest.approx(7 * (5 + 100))


def test_the_schedule_moves_as_each_episode_opens():
    with assembled(LEVELS, WIND) as (run, sampler):
        winds = sampler.collect(20, run.clock).columns["obs"][:, 0, 1]
    assert winds == pytest.approx(np.repeat([0, 0.1, 0.2], 7)[:20])


def test_a_single_instance_trains_on_its_own_state():
    result = train(LEVELS, "env.single_instance=true algo.round_steps=7 eval.every=14 log.every=7")
    levels = [line["train/return"] / 7 for line in metrics(result.run_dir)]
    assert np.diff(levels) == pytest.approx(np.ones(19))


@pytest.mark.sampled(0, always=["sampler=auto"])
@pytest.mark.parametrize("sampler", ["sampler=inline", "sampler=auto", "sampler=process"])
def test_resume_is_exact(sampler, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(plan, "LAG_FROM_STEP", 40)
    case = f"{LEVELS} {WIND} {sampler} env.num_envs=2 eval.every=40"
    alone = train(case)
    train_until(70, case, folder=tmp_path / "stopped")
    resumed = resume(tmp_path / "stopped")
    assert weights(resumed.run_dir) == weights(alone.run_dir)
    returns = [[line.get("eval/return") for line in metrics(r.run_dir)] for r in (alone, resumed)]
    assert returns[0] == returns[1]
    assert "not exact" not in caplog.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("+env.schedule.wnd=[0,1]", "has that attribute. Did you mean wind"),
        ("+env.schedule.wind=[0,1,2]", r"wind needs \[FROM,TO\]"),
        ("+env.schedule.wind=[0,[1,2]]", r"wind needs \[FROM,TO\]"),
        ("+env.kwargs.keeps_a_deque=true", r"state_dict\(\)\['recent'\] was a deque"),
    ],
)
def test_what_cannot_work_is_refused_before_training(given, message):
    with pytest.raises((InputError, RunError), match=message):
        train(LEVELS, given)
