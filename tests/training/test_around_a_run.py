"""`init=`, `rerun=`, callbacks, trackers, `max_minutes`, names and listing."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import (
    QUIET,
    SMALL,
    SMALL_OFF_POLICY,
    metrics,
    overrides,
    resume,
    summary,
    train,
    weights,
)

import rl_train
from rl_train import InputError, RunError
from rl_train.cli import report
from rl_train.config.compose import Composer
from rl_train.extend import Callback
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.training import trackers

TD3 = f"algo=td3 env=robot_envs:Clock-v0 {SMALL_OFF_POLICY} steps=120 log.every=40"
SEEN = np.float32([[1, 0.3], [4, 0.9], [2, 0.1]])


def learner_of(run):
    return load_checkpoint(run / "checkpoints")["parts"]["jobs/algo"]["learner"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# init=


def test_a_new_run_starts_from_the_policy_its_normaliser_and_its_critics():
    source = train(TD3).run_dir
    before = contents(source)
    new = train(TD3, f"init={source} steps=20 seed=5 +env.kwargs.pay=2").run_dir  # no update yet
    assert weights(new) == weights(source)
    ours, theirs = learner_of(new), learner_of(source)
    assert ours["actor"]["inputs.normaliser.count"] > 0
    assert torch.equal(ours["critics"]["flat"], theirs["critics"]["flat"])
    assert torch.allclose(ours["target_critics"]["flat"], theirs["critics"]["flat"])
    assert torch.allclose(ours["target_actor"]["flat"], theirs["actor"]["mlp.flat"])
    assert contents(source) == before

    bare = train(TD3, f"init={source / 'policy.safetensors'} steps=20 seed=5").run_dir
    assert weights(bare) == weights(source)
    assert not torch.equal(learner_of(bare)["critics"]["flat"], theirs["critics"]["flat"])


def test_the_policy_acts_from_the_first_step_and_a_resume_needs_no_source():
    source = train(TD3).run_dir
    new = train(TD3, f"init={source} steps=20 algo.explore.sigma=0").run_dir
    columns = load_checkpoint(new / "checkpoints")["parts"]["store"]["columns"]
    greedy = rl_train.load_policy(source).act_batch(columns["obs"][:20])
    assert columns["action"][:20] == pytest.approx(greedy, abs=1e-6)
    source.rename("elsewhere")
    assert resume(new, "steps=60").summary["steps"] == 60


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("env=Pendulum", "observation space"),
        ("env.wrappers=[{_target_:gymnasium.wrappers.ClipAction}] algo=ppo", "action space"),
        ("algo.hidden=[8]", r"algo\.hidden=\[16,16\]"),
        ("algo.activation=tanh", r"algo\.activation=relu"),
        ("init=nowhere", "no policy at"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_by_name(typed, message):
    source = train(TD3, "steps=20").run_dir
    with pytest.raises(InputError, match=message):
        train("algo=td3 env=robot_envs:Clock-v0", f"init={source}", typed)


@pytest.mark.parametrize(
    ("shape", "norm"),
    [("algo.dueling=false algo.critic.norm=none", "none"), ("algo.critic.norm=batch", "batch")],
)
def test_a_q_network_keeps_its_shape_whatever_the_presets_say(shape, norm):
    dqn = "algo=dqn env=CartPole steps=20"
    source = train(dqn, shape).run_dir
    new = train(dqn, f"init={source} seed=5").run_dir
    assert weights(new) == weights(source)
    with pytest.raises(InputError, match=rf"It had algo\.critic\.norm={norm}$"):
        train(dqn, f"init={source} algo.critic.norm=layer")


# rerun=


def test_a_rerun_has_the_stored_settings_whatever_the_presets_say_now():
    source = train(TD3, "name=first algo.gamma=0.5").run_dir
    stored = Path(source, ".hydra", "config.yaml")
    stored.write_text(stored.read_text().replace("tau: 0.02", "tau: 0.25"))
    before = Composer().compose([f"rerun={source}"]).config().flat()
    assert (before["algo.gamma"], before["algo.tau"], before["name"]) == (0.5, 0.25, None)
    with pytest.raises(InputError, match="keeps the stored run's algo"):
        Composer().compose([f"rerun={source}", "algo=sac"])

    other_seed = rl_train.train([f"rerun={source}", "seed=2", "algo.tau=0.02"]).run_dir
    assert weights(other_seed) == weights(train(TD3, "algo.gamma=0.5 seed=2").run_dir)


def test_a_released_run_can_be_rerun():
    released = Path(__file__).parent.parent / "fixtures" / "format1" / "run"
    config = Composer().compose([f"rerun={released}", "seed=9"]).config()
    assert (config.run.seed, config.parts["bonus"].name) == (9, "none")


# Stopping for now


class Recorder(Callback):
    def __init__(self):
        self.calls = []

    def __getattribute__(self, name):
        if not name.startswith("on_"):
            return super().__getattribute__(name)
        return lambda step, value: self.calls.append((name, step, value))

    def heard(self, name):
        return [(step, value) for called, step, value in self.calls if called == name]


def test_a_callback_sees_episodes_metrics_and_evaluations():
    recorder = Recorder()
    result = rl_train.train(overrides(QUIET, TD3, "eval.every=60"), callbacks=[recorder])
    assert recorder.calls[0] == ("on_start", 0, result.run_dir)
    assert recorder.calls[-1] == ("on_end", 120, result.summary)
    episode = {"return": 6, "episode_length": 6, "success_rate": 0}
    assert [value for _, value in recorder.heard("on_episode")] == [episode] * 20
    lines = [{"step": step, **values} for step, values in recorder.heard("on_metrics")]
    assert lines == metrics(result.run_dir)
    assert recorder.heard("on_evaluation") == [(step, result.summary["eval"]) for step in (60, 120)]


@pytest.mark.parametrize(
    ("typed", "undone", "reason", "step"),
    [
        ("callbacks=[{_target_:robot_envs.StopAt,step:50}]", "callbacks=[]", "a callback", 60),
        ("max_minutes=1e-9", "max_minutes=5", "max_minutes", 20),
    ],
)
def test_a_stopped_run_is_evaluated_and_resumes_exactly(typed, undone, reason, step):
    result = train(TD3, typed)
    told = [result.summary[key] for key in ("status", "stopped_by", "steps", "checkpoint_step")]
    assert told == ["finished", reason, step, step]
    assert metrics(result.run_dir)[-1]["eval/return"] == 6
    assert "stopped_by" not in resume(result.run_dir, undone).summary
    assert weights(result.run_dir) == weights(train(TD3).run_dir)


def test_a_stop_on_reading_the_metrics_is_evaluated_too():
    class Impatient(Callback):
        def on_metrics(self, step, metrics):
            return True

    ended = rl_train.train(overrides(QUIET, TD3), callbacks=[Impatient()]).summary
    assert (ended["steps"], ended["checkpoint_step"], ended["eval"]["return_mean"]) == (40, 40, 6)


def test_a_failing_callback_leaves_a_checkpoint():
    class Faulty(Callback):
        def on_metrics(self, step, metrics):
            return metrics["oops"]

    with pytest.raises(RunError, match=r"in Faulty\.on_metrics at step 40.*step 40 stands"):
        rl_train.train(overrides(QUIET, TD3), callbacks=[Faulty()])
    with pytest.raises(InputError, match="no instance of"):
        rl_train.train(overrides(QUIET, TD3), callbacks=[Faulty])


# Trackers


def test_mlflow_has_one_run_across_a_resume(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    import mlflow

    run = train(TD3, "logger=mlflow name=mine steps=80").run_dir
    resume(run, "steps=120")
    client = mlflow.MlflowClient()
    [tracked] = client.search_runs([client.get_experiment_by_name("rl-train").experiment_id])
    assert (tracked.info.run_name, tracked.info.status) == ("mine", "FINISHED")
    assert tracked.data.params["algo"] == "td3"
    history = client.get_metric_history(tracked.info.run_id, "train/return")
    assert [(point.step, point.value) for point in history] == [(40, 6), (80, 6), (120, 6)]


def test_wandb_has_one_run_across_a_resume(monkeypatch, tmp_path, caplog):
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    import wandb

    try:
        run = train(TD3, "logger=wandb steps=80").run_dir
        resume(run, "steps=120")
    finally:
        wandb.teardown()
    files = sorted(run.glob("wandb/offline-run-*/*.wandb"))
    assert {file.name for file in files} == {f"run-{summary(run)['logger_ids']['wandb']}.wandb"}
    assert all(b"eval/return" in file.read_bytes() for file in files)
    assert "logger=wandb failed" not in caplog.text


def test_a_failing_tracker_costs_one_warning(monkeypatch, caplog):
    class Offline:
        id, is_slow = "1", False

        def write(self, *_):
            raise ConnectionError("no route")

        close = write

    monkeypatch.setitem(trackers.SERVICES, "mlflow", lambda about: Offline())
    assert len(metrics(train(TD3, "logger=mlflow").run_dir)) == 3
    assert caplog.text.count("logger=mlflow failed") == 1


def test_a_missing_tracker_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    with pytest.raises(InputError, match=r"rl-train\[wandb\]"):
        train(TD3, "logger=wandb")


# Finding and using runs


def test_finished_runs_are_listed_with_their_folders(capsys):
    train(TD3, "name=2024 steps=20", folder=Path("runs/a b").resolve())
    capsys.readouterr()
    assert report.main(["runs", "--list", "--json"]) == 0
    [record] = json.loads(capsys.readouterr().out)
    assert [record[key] for key in ("name", "return_mean", "folder")] == ["2024", 6, "runs/a b"]
    assert report.main(["runs", "--list"]) == 0
    assert capsys.readouterr().out.splitlines()[1].endswith("  runs/a b")


def test_a_loaded_policy_acts_on_batches_and_samples():
    policy = rl_train.load_policy(train(TD3, "algo=sac").run_dir)
    greedy = np.array([policy.act(one) for one in SEEN])
    assert policy.act_batch(SEEN) == pytest.approx(greedy, abs=1e-6)
    with pytest.raises(InputError, match="reward="):
        policy.act(SEEN[0], 0.0)

    draws = []
    for _ in range(2):
        policy.reset(seed=1)
        draws.append(policy.act_batch([SEEN[0]] * 500, deterministic=False))
    assert (draws[0] == draws[1]).all()
    assert draws[0].std() > 0.1
    assert np.median(draws[0]) == pytest.approx(greedy[0], abs=0.15)


def test_a_policy_with_memory_refuses_a_batch():
    run = train(f"algo=ppo env=robot_envs:Clock-v0 {SMALL} algo.recurrent=true steps=16").run_dir
    with pytest.raises(InputError, match="remembers"):
        rl_train.load_policy(run).act_batch(SEEN)
