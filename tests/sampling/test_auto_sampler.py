"""`sampler=auto`: the settings decide what is learned, and the machine only where."""

import gymnasium as gym
import psutil
import pytest
from gymnasium.envs.classic_control import PendulumEnv
from support import (
    SMALL_OFF_POLICY,
    assembled,
    fill,
    metrics,
    overrides,
    resume,
    train,
    train_until,
    weights,
    worker_processes,
)

from rl_train import RunError
from rl_train.config.compose import Composer
from rl_train.system import machine
from rl_train.training import plan
from rl_train.training.display import Observer

TD3 = f"algo=td3 env=Pendulum {SMALL_OFF_POLICY} steps=400 log.every=40 eval.every=100"
HGG = f"{TD3} algo=hgg env=Plane env.num_envs=2 env.max_episode_steps=12 goals.episodes=4"
LIGHT = "algo.hidden=[128,128,128] algo.batch_size=128 algo.updates_per_step=0.25"
HEAVY = "algo.hidden=[256,256,256] algo.batch_size=256 algo.updates_per_step=1"


@pytest.fixture
def cores(monkeypatch):
    """Sets the machine's cores, and lets runs of a few hundred steps count as long."""
    monkeypatch.setattr(plan, "LAG_FROM_STEP", 100)
    monkeypatch.setattr(plan, "MIN_STEPS_FOR_WORKERS", 200)
    return lambda count: monkeypatch.setattr(machine, "usable_cores", lambda: count)


class CountsWorkers(Observer):
    def advanced(self, steps):
        self.workers = workers()


def workers():
    return len(worker_processes(psutil.Process()))


def learned(folder):
    lines = [{k: v for k, v in one.items() if not k.startswith("time/")} for one in metrics(folder)]
    return weights(folder), lines


@pytest.mark.sampled(0, always=["one-worker"])
@pytest.mark.parametrize(
    ("settings", "machine_cores", "expected"),
    [
        pytest.param(f"{TD3} env.num_envs=8", 2, 1, id="one-worker"),
        pytest.param(f"{TD3} env.num_envs=12", 3, 2, id="two-workers"),
        pytest.param(HGG, 8, 1, id="curriculum"),
        # A high learning rate, or the greedy actions are the same with and without the lag.
        pytest.param(f"{TD3} algo=dqn env=CartPole algo.lr=0.05", 2, 1, id="dqn"),
        pytest.param(f"{TD3} algo=sac env=FetchPush eval.episodes=2", 2, 1, id="fetch"),
    ],
)
def test_workers_learn_what_one_process_does(cores, settings, machine_cores, expected):
    alone, helped = CountsWorkers(), CountsWorkers()
    cores(1)
    in_process = train(settings, observer=alone)
    cores(machine_cores)
    in_workers = train(settings, observer=helped)
    assert (alone.workers, helped.workers, workers()) == (0, expected, 0)
    assert learned(in_workers.run_dir) == learned(in_process.run_dir)
    assert weights(in_process.run_dir) != weights(train(settings, "sampler=inline").run_dir)


@pytest.mark.sampled(1, always=["1-1-130", "1-1-60"])
@pytest.mark.parametrize(
    ("before", "after", "step"), [(1, 1, 60), (1, 1, 130), (2, 1, 130), (1, 2, 130), (1, 2, 60)]
)
def test_a_checkpoint_resumes_with_or_without_a_worker(cores, tmp_path, before, after, step):
    cores(1)
    alone = train(HGG)
    cores(before)
    train_until(step, HGG, folder=tmp_path / "stopped")
    cores(after)
    assert learned(resume(tmp_path / "stopped").run_dir) == learned(alone.run_dir)


def test_a_short_run_once_extended_is_the_long_one(cores):
    cores(1)
    unscheduled = f"{TD3} algo.penalties_end=null"
    short, long = train(unscheduled, "steps=80"), train(unscheduled)
    assert weights(resume(short.run_dir, "steps=400").run_dir) == weights(long.run_dir)


@pytest.mark.parametrize("settings", [TD3, HGG], ids=["td3", "hgg"])
def test_a_short_run_is_an_inline_one_and_starts_no_worker(monkeypatch, settings):
    monkeypatch.setattr(machine, "usable_cores", lambda: 8)
    auto = train(settings, observer=(watching := CountsWorkers()))
    assert watching.workers == 0
    assert learned(auto.run_dir) == learned(train(settings, "sampler=inline").run_dir)


def test_the_lag_is_one_round_and_starts_at_its_step(cores):
    with assembled(TD3, "algo.learning_starts=0 algo.explore.sigma=0") as (run, sampler):
        pushes = []
        for bias in [-9.0, 9.0] * 4:
            run.policy.mlp.flat.detach().zero_()[-1] = bias
            rows = fill(run, sampler, 20).rows
            pushes.append(run.buffer["action"][rows].mean().round())
    assert pushes == [-1, 1, -1, 1, -1, -1, 1, -1]


@pytest.mark.sampled(1)
@pytest.mark.parametrize("change", ["registered", "patched"])
def test_an_environment_that_a_worker_cannot_copy_stays_here(cores, monkeypatch, caplog, change):
    if change == "registered":
        spec = gym.envs.registration.EnvSpec("Here-v0", PendulumEnv, max_episode_steps=50)
        monkeypatch.setitem(gym.registry, "Here-v0", spec)
    else:
        step = PendulumEnv.step
        monkeypatch.setattr(PendulumEnv, "step", lambda env, action: step(env, -action))
    settings = TD3, "env=Here-v0" if change == "registered" else ""
    cores(1)
    alone = train(*settings)
    assert "a worker cannot" not in caplog.text
    cores(2)
    fallen_back = train(*settings, observer=(watching := CountsWorkers()))
    assert "a worker cannot" in caplog.text
    assert watching.workers == 0
    assert learned(fallen_back.run_dir) == learned(alone.run_dir)


def test_a_fault_in_the_round_ahead_shows_when_that_round_is_due(cores, monkeypatch):
    with assembled(TD3) as (run, sampler):
        for _ in range(5):
            fill(run, sampler, 20)
        monkeypatch.setattr(PendulumEnv, "step", lambda *_: 1 / 0)
        fill(run, sampler, 20)
        with pytest.raises(RunError, match="at step 121"):
            fill(run, sampler, 20)


@pytest.mark.parametrize(
    ("settings", "lags", "on_two_cores", "on_sixteen"),  # threads and workers
    [
        (f"algo=td3 env=FetchPush env.num_envs=4 {LIGHT}", True, (1, 1), (1, 1)),
        (f"algo=td3 env=FetchPush env.num_envs=16 {LIGHT}", True, (1, 1), (1, 4)),
        (f"algo=td3 env=FetchPush env.num_envs=4 {HEAVY}", True, (2, 0), (4, 1)),
        (f"algo=td3 {LIGHT} device.threads=2", True, (2, 0), (2, 1)),
        (f"algo=td3 {LIGHT} steps=5000", True, (1, 0), (1, 0)),
        (f"algo=td3 {LIGHT} algo.round_steps=1", False, (2, 0), (4, 0)),
        (f"algo=td3 {LIGHT} planner=cem", False, (2, 0), (4, 0)),
        (f"algo=td3 {LIGHT} sampler=inline", False, (2, 0), (4, 0)),
        ("algo=td3 env=FetchPush recipe=paper", False, (2, 0), (4, 0)),
        ("algo=a2c env=CartPole", False, (2, 0), (4, 0)),
        ("algo=trpo env=CartPole", False, (2, 0), (4, 0)),
        ("algo=muzero env=CartPole", False, (2, 0), (4, 0)),
    ],
)
def test_the_rules(settings, lags, on_two_cores, on_sixteen):
    config = Composer().compose(overrides("env=Pendulum steps=50000", settings)).config()
    assert plan.lags(config) == lags
    for count, expected in ((2, on_two_cores), (16, on_sixteen)):
        threads = plan.learner_threads(config, count)
        assert (threads, plan.optional_workers(config, count - threads)) == expected
