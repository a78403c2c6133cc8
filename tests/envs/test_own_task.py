"""Wrappers, `info`, other conditions, single instances and goal paths."""

import json
import shutil
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
import robot_envs
from pytest import approx  # noqa: PT013
from support import (
    QUIET,
    SMALL_OFF_POLICY,
    assembled,
    command,
    fill,
    metrics,
    overrides,
    resume,
    train,
)

import rl_train
from rl_train import InputError
from rl_train.cli import evaluate
from rl_train.config.compose import Composer
from rl_train.core.protocols import Start
from rl_train.envs.config import EnvConfig
from rl_train.envs.task import Task
from rl_train.storage.checkpoint_file import load_checkpoint

CLOCK = f"env=robot_envs:Clock-v0 {SMALL_OFF_POLICY} steps=60"
WRAPPERS = "env.wrappers=[robot_envs.Shift,{_target_:robot_envs.Scale,by:3}]"


@pytest.fixture
def score(capsys):
    def run(*words):
        capsys.readouterr()
        status = evaluate.main([*map(str, words), "--json", "--episodes", "2"])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


def test_wrappers_apply_innermost_first_in_training_and_every_evaluation(score):
    run = train(CLOCK, WRAPPERS).run_dir
    [line] = metrics(run)
    assert line["train/return"] == line["eval/return"] == 6 * (1 + 1) * 3
    assert score(run)["return_mean"] == 36
    assert score(run, "--set", "env.wrappers=[]")["return_mean"] == 6
    assert score(run, "--set", "+env.kwargs.pay=2")["return_mean"] == 54
    assert "Did you mean env.wrappers" in score(run, "--set", "env.wrapers=[]")
    assert "write env.KEY=VALUE" in score(run, "--set", "algo.lr=1")

    bare = run / "policy.safetensors", "--env", "robot_envs:Clock-v0"
    assert f"--set '{WRAPPERS}'" in score(*bare)
    assert score(*bare, "--set", WRAPPERS)["return_mean"] == 36


@pytest.mark.sampled(0)
def test_workers_apply_the_wrappers():
    run = train(CLOCK, WRAPPERS, "sampler=process").run_dir
    assert metrics(run)[-1]["train/return"] == 36


def test_a_wrapped_task_keeps_its_presets():
    plain, wrapped = (Composer().compose(["env=FetchPush", *more]).raw for more in ([], [WRAPPERS]))
    assert wrapped["algo"] == plain["algo"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("env.wrappers=[robot_envs.Nope]", "env.wrappers: cannot make robot_envs.Nope"),
        ("env.wrappers=[{_target_:robot_envs.Scale,bi:3}]", "unexpected keyword argument 'bi'"),
        ("env.wrappers=[{by:3}]", "each item is an import path"),
        ("env.wrappers=[builtins.str]", "a part of Python"),
        ("eval.env.id=Pendulum-v1", "eval.env has Box"),
        ("env.single_instance=true env.num_envs=2", "single_instance needs env.num_envs=1"),
        ("env.single_instance=true sampler=process", "sampler=inline"),
        ("env.single_instance=true +eval.env.kwargs.pay=2", "second environment"),
    ],
)
def test_bad_settings_are_refused_by_name(typed, message):
    with pytest.raises(InputError, match=message):
        train(CLOCK, typed)


def test_info_is_logged_as_the_mean_over_the_steps_that_have_it(caplog):
    result = train(CLOCK, "env.log_info=[t,even,oops]")
    [line] = metrics(result.run_dir)
    assert (line["train/info/t"], line["eval/info/t"], line["eval/info/even"]) == (3.5, 3.5, 4)
    assert result.summary["eval"]["info"] == {"t": 3.5, "even": 4}
    assert "oops at first. It has done, success, t." in caplog.text


@pytest.mark.parametrize(
    ("typed", "rate"), [("", 0), ("env.success=any", 1), ("env.success_key=done", 1)]
)
def test_success_is_read_as_asked(typed, rate, score):
    run = train(CLOCK, typed).run_dir
    assert metrics(run)[0]["train/success_rate"] == rate
    assert score(run / "policy.safetensors", "--env", "robot_envs:Clock-v0")["success_rate"] == rate


def test_evaluation_has_conditions_of_its_own():
    typed = "+env.kwargs.lengths=[4,4] +eval.env.kwargs.pay=2 eval.env.wrappers=[robot_envs.Shift]"
    [line] = metrics(train(CLOCK, typed).run_dir)
    assert (line["train/return"], line["eval/return"]) == (4, 12)


def test_a_policy_is_scored_by_sampling_when_asked(capsys):
    untrained = "algo=ppo env=robot_envs:Toss-v0 steps=16 algo.lr=1e-9 eval.episodes=200"
    assert train(untrained).summary["eval"]["return_mean"] in (0, 1)
    result = train(untrained, "eval.deterministic=false")
    assert result.summary["eval"]["return_mean"] == approx(0.5, abs=0.12)
    capsys.readouterr()
    assert evaluate.main([str(result.run_dir), "--stochastic", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["return_mean"] == approx(0.5, abs=0.15)


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_render_opens_a_window(monkeypatch, score):
    run = train("algo=random env=CartPole steps=10").run_dir
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "DISPLAY is not set" in score(run, "--render")

    options = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24", "-fbdir", "."]
    with subprocess.Popen(["Xvfb", *options], stdout=subprocess.PIPE, text=True) as screen:
        try:
            env = {"DISPLAY": f":{screen.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
            pixels, brightest = np.memmap("Xvfb_screen0", np.uint8, "r"), 0
            with command("rl-eval", run, "--render", "--episodes", 3, env=env) as watching:
                while watching.returncode is None:
                    brightest = max(brightest, pixels.mean())
                    with suppress(subprocess.TimeoutExpired):
                        watching.wait(0.05)
        finally:
            screen.terminate()
    assert watching.returncode == 0
    assert brightest > 100  # CartPole's white background, on a black screen


# One robot


def test_a_task_that_cannot_be_made_twice_is_pointed_to_single_instance():
    with pytest.raises(InputError, match=r"device is busy.*env\.single_instance=true"):
        train(CLOCK, "env=robot_envs:Rig-v0")
    assert not robot_envs.Rig.is_open


def test_instances_that_share_a_device_are_refused():
    with pytest.raises(InputError, match=r"what another observed.*env\.single_instance=true"):
        train(CLOCK, "env=robot_envs:SharedArm-v0")


def test_a_single_instance_is_made_once_and_no_transition_spans_an_evaluation():
    robot_envs.Rig.made = 0
    typed = "env=robot_envs:Rig-v0 env.single_instance=true eval.every=80 steps=160"
    run = train(CLOCK, typed).run_dir
    assert (robot_envs.Rig.made, robot_envs.Rig.is_open) == (1, False)
    resume(run, "steps=200")

    columns = load_checkpoint(run / "checkpoints")["parts"]["store"]["columns"]
    assert columns["obs"][:200, 0].tolist() == [*range(50), *range(30)] * 2 + [*range(40)]
    assert np.flatnonzero(columns["truncated"]).tolist() == [79, 159]


def test_a_single_instance_is_made_again_if_a_preset_changes_it():
    Path("conf/presets/all").mkdir(parents=True)
    Path("conf/presets/all/a.yaml").write_text("- {when: {}, set: {env: {max_episode_steps: 5}}}")
    typed = overrides(QUIET, CLOCK, "env=robot_envs:Rig-v0 env.single_instance=true")
    assert rl_train.train(typed, config_dir="conf").summary["eval"]["return_mean"] == 5


def test_a_single_instance_overrides_a_presets_count_of_environments():
    raw = Composer().compose(["algo=ppo", "env=CartPole", "env.single_instance=true"]).raw
    assert raw["env"]["num_envs"] == 1


# Goals


def test_a_curriculum_sets_the_goal_at_its_path():
    hgg = f"algo=td3 goals=hgg env=robot_envs:NestedGoal-v0 {SMALL_OFF_POLICY} goals.episodes=2"
    with pytest.raises(InputError, match=r"env\.goal_path"):
        train(hgg)
    with pytest.raises(InputError, match=r"env\.goal_path=mission\.aim.*no such attribute"):
        train(hgg, "env.goal_path=mission.aim")
    with assembled(hgg, "env.goal_path=mission.target") as (run, sampler):
        fill(run, sampler, 20)
        rows = fill(run, sampler, 20).rows.ravel()
        goals = run.buffer.next_obs(rows)[:, run.task.spec.obs.desired]
    assert np.abs(goals).max() < 0.8  # near where random actions went, and not the task's 0.9


@pytest.mark.parametrize("env_id", ["highway_env:parking-v0", "panda_gym:PandaPush-v3"])
@pytest.mark.sampled(1)
def test_the_goal_of_a_well_known_task_is_set_with_nothing_typed(env_id):
    pytest.importorskip(env_id.partition(":")[0])
    with closing(Task(EnvConfig(id=env_id), 0)) as task:
        assert "settable_goal" in task.traits()
        obs = task.spec.obs
        goal = task.spare.reset(Start(1))[obs.desired]
        assert task.spare.reset(Start(2))[obs.desired] != approx(goal)
        task.spare.reset(Start(2, goal))
        outcome = task.spare.step(np.zeros(task.spec.action.size, np.float32))
        assert outcome.obs[obs.desired] == approx(goal, abs=1e-6)


# From Python


def test_a_function_makes_the_task_and_a_dict_sets_the_rest():
    def make_clock(pay=1.0):
        return robot_envs.Clock(pay)

    settings = {"algo": "ppo", "steps": 32, "env.kwargs": {"pay": 2}, "eval": {"episodes": 1}}
    result = rl_train.train({**settings, "name": "it's 007, v2"}, env=make_clock)
    assert result.summary["eval"]["return_mean"] == 12
    assert (result.summary["env"], result.summary["name"]) == ("python/make_clock", "it's 007, v2")
    assert result.run_dir.name.startswith("it_s_007_v2_")

    again = {"resume": result.run_dir, "steps": 64}
    with pytest.raises(InputError, match="made by a Python function"):
        rl_train.train(again)
    assert rl_train.train(again, env=make_clock).summary["steps"] == 64
    with pytest.raises(InputError, match="lambda"):
        rl_train.train(settings, env=make_clock())
