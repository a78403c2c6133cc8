"""A simulator that fails, hangs or crawls loses no more than a round, and blocks no run."""

import itertools
import logging
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from fragile_envs import CUE, cue
from safetensors.numpy import load_file
from support import (
    QUIET,
    SMALL,
    SMALL_OFF_POLICY,
    TESTS,
    SignalAt,
    metrics,
    overrides,
    resume,
    summary,
    train,
    train_until,
    weights,
)

from rl_train import InputError, RunError
from rl_train.api import train_observed
from rl_train.cli.train import main
from rl_train.config.saved import saved_job
from rl_train.core.errors import Interrupted
from rl_train.envs.episode import TrainingEnv
from rl_train.evaluation.evaluator import Evaluator
from rl_train.nets.exploration import Exploring
from rl_train.system import stuck
from rl_train.training import checkpoints, loop, plan
from rl_train.training.display import Observer

TASK = "env=fragile_envs:Fragile-v0 +eval.env.kwargs.evaluating=true steps=200 log.every=20"
TD3 = f"algo=td3 {TASK} {SMALL_OFF_POLICY} eval.every=120"
PPO = f"algo=ppo {TASK} {SMALL} env.num_envs=1 algo.rollout=100 algo.epochs=1"
HGG = (
    f"algo=hgg env=Plane {SMALL_OFF_POLICY} steps=200 env.num_envs=2 env.max_episode_steps=6 "
    "goals.episodes=4"
)
INLINE, WORKER = f"{TD3} sampler=inline", f"{TD3} sampler=process"
IMPATIENT = """
import sys
from rl_train.cli.train import main
from rl_train.system import signals
from rl_train.system import stuck
stuck.PATIENCE_SECONDS = signals.UNWIND_SECONDS = 0.5
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def _lagging_early(monkeypatch):
    monkeypatch.setattr(plan, "LAG_FROM_STEP", 100)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(stuck, "PATIENCE_SECONDS", 0.5)


def learned(run):
    lines = [{k: v for k, v in one.items() if not k.startswith("time/")} for one in metrics(run)]
    return weights(run), lines


def assert_resumes_exactly(settings):
    CUE.unlink(missing_ok=True)
    assert learned(resume("run").run_dir) == learned(train(settings).run_dir)
    assert not Path("run/.rl-train-fault").exists()


def in_own_process(*given):
    command, env = [sys.executable, "-c", IMPATIENT], {**os.environ, "PYTHONPATH": str(TESTS)}
    return subprocess.run([*command, *given], env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("settings", "deed", "age", "message", "kept"),
    [
        pytest.param(INLINE, "raise", 155, "diverged, at step 155", 140, id="inline"),
        pytest.param(TD3, "raise", 75, "diverged, at step 75", 60, id="before the lag"),
        pytest.param(TD3, "nan", 155, "nan.* at step 155", 140, id="lagged"),
        pytest.param(PPO, "raise", 101, "at step 101", 100, id="on-policy"),
        pytest.param(WORKER, "segfault", 155, "Segm.*steps 141 and 160", 140, id="worker"),
    ],
)
@pytest.mark.sampled(0, always=["inline", "lagged"])
def test_a_fault_leaves_the_last_whole_round(settings, deed, age, message, kept):
    cue(deed, age=age)
    with pytest.raises(RunError, match=f"{message}.*checkpoint of step {kept} stands"):
        train(settings, folder="run")
    assert (summary("run")["status"], summary("run")["checkpoint_step"]) == ("failed", kept)
    assert_resumes_exactly(settings)


@pytest.mark.parametrize(
    ("sampler", "step"), [("inline", 135), ("auto", 75), ("auto", 135)], ids=str
)
@pytest.mark.sampled(1)
def test_a_curriculums_starts_outlast_a_fault(monkeypatch, sampler, step):
    steps, healthy = itertools.count(1), TrainingEnv.step
    with monkeypatch.context() as patch:
        patch.setattr(TrainingEnv, "step", lambda *a: healthy(*a) if next(steps) < step else 1 / 0)
        with pytest.raises(RunError, match="ZeroDivisionError"):
            train(HGG, f"sampler={sampler}", folder="run")
    assert summary("run")["checkpoint_step"] > step - 40
    assert_resumes_exactly(f"{HGG} sampler={sampler}")


@pytest.mark.parametrize("settings", [INLINE, TD3], ids=["inline", "lagged"])
@pytest.mark.sampled(1)
def test_a_policy_that_draws_from_torch_resumes_exactly(monkeypatch, settings):
    act = Exploring.act

    def shaky(*arguments):
        action, *rest = act(*arguments)
        return action * torch.rand(1).item(), *rest

    monkeypatch.setattr(Exploring, "act", shaky)
    cue("raise", age=155 if settings == INLINE else 75)
    with pytest.raises(RunError, match="diverged"):
        train(settings, folder="run")
    CUE.unlink()
    with pytest.raises(Interrupted):  # with a round ahead
        train_observed(["resume=run"], None, SignalAt(160))
    assert_resumes_exactly(settings)


def test_an_evaluation_that_draws_from_torch_scores_the_same_after_its_fault(monkeypatch):
    step = Evaluator._step
    monkeypatch.setattr(
        Evaluator, "_step", lambda e, env, a, w: step(e, env, a + torch.rand(1).item() / 9, w)
    )
    cue("raise", age=3, evaluating=True)
    with pytest.raises(RunError, match="evaluation at step 200"):
        train(PPO, folder="run")
    assert_resumes_exactly(PPO)


@pytest.mark.parametrize(
    ("settings", "how", "place", "kept"),
    [
        pytest.param(INLINE, {"age": 155}, r"fragile_envs.py:\d+.* at step 155", 140, id="inline"),
        pytest.param(TD3, {"age": 155}, "between steps 141 and 160", 120, id="lagged"),
        pytest.param(TD3, {"age": 3, "evaluating": True}, "evaluation at step 120", 120, id="eval"),
        pytest.param(
            WORKER, {"age": 155, "signalled": "parent"}, "worker.*141 and 160", None, id="worker"
        ),
    ],
)
@pytest.mark.sampled(0, always=["inline", "eval"])
def test_a_first_signal_ends_a_hang_with_a_checkpoint(impatient, settings, how, place, kept):
    cue("sleep", **{"signalled": True, **how})
    with pytest.raises(Interrupted) as stopped:
        train(settings, folder="run")
    ended = summary("run")
    assert (ended["status"], ended["checkpoint_step"]) == ("interrupted", ended["steps"])
    assert stopped.value.signal == signal.SIGTERM
    if kept:  # a hung worker may not be waited for at all
        assert re.search(f"{place}.*checkpoint of step {kept} stands", str(stopped.value))
    assert ended["steps"] >= 120
    assert_resumes_exactly(settings)


def test_max_minutes_ends_a_hang(impatient):
    train_until(100, INLINE, folder="run")
    cue("sleep", seed=seed_that_fails(INLINE, age=106))
    with pytest.raises(RunError, match=r"not answered.* at step 106\. The checkpoint of step 100"):
        resume("run", "max_minutes=1e-9")
    assert summary("run")["status"] == "failed"


@pytest.mark.sampled(0)
def test_a_run_that_nobody_stops_gives_up_on_a_hang(monkeypatch):
    class Impatient(Observer):
        def advanced(self, steps):
            if steps == 140:
                monkeypatch.setattr(stuck, "GIVE_UP_SECONDS", 0.5)

    cue("sleep", age=141)
    with pytest.raises(RunError, match=r"not answered.*checkpoint of step 140"):
        train(INLINE, folder="run", observer=Impatient())


def test_a_signal_does_not_wait_for_a_slow_evaluation(impatient):
    slow = f"{TD3} eval.episodes=400"
    cue("crawl", age=1, evaluating=True, signalled=True)
    with pytest.raises(Interrupted, match=r"evaluation at step 120.*checkpoint of step 120"):
        train(slow, folder="run")
    CUE.unlink()
    assert resume("run", "eval.episodes=1").summary["status"] == "finished"
    assert weights("run") == weights(train(TD3).run_dir)


@pytest.mark.sampled(0)
def test_a_signal_ends_a_hang_in_the_constructor(impatient):
    train_until(100, INLINE, folder="run")  # a new run would hang sooner, with no handler yet
    cue("sleep", age="make", signalled=True)
    with pytest.raises(Interrupted, match=r"fragile_envs\.py:\d+, has not answered"):
        resume("run")


@pytest.mark.parametrize("deed", ["raise", "sleep"])
@pytest.mark.sampled(1)
def test_a_fault_in_closing_leaves_a_finished_run_finished(impatient, deed, caplog):
    cue(deed, age="close", signalled=deed == "sleep")
    assert train(INLINE).summary["status"] == "finished"
    assert "when its environment closed" in caplog.text


@pytest.mark.sampled(0)
@pytest.mark.parametrize("deed", ["deadlock", "deadlock with the GIL"])
def test_a_first_signal_ends_a_hang_in_native_code(deed):
    cue(deed, age=155, signalled=True)
    ended = in_own_process(*overrides(QUIET, INLINE, "checkpoint.every=100 hydra.run.dir=run"))
    if "GIL" in deed:
        assert (ended.returncode, summary("run")["checkpoint_step"]) == (-signal.SIGKILL, 100)
        assert "training from step 140" in ended.stderr
    else:
        assert (ended.returncode, summary("run")["status"]) == (143, "interrupted")
        assert "at step 155. The checkpoint of step 140 stands" in ended.stderr
    assert_resumes_exactly(INLINE)


class Killed(KeyboardInterrupt):
    """As after `kill -9`, no checkpoint follows."""


@pytest.fixture
def slow_steps(monkeypatch):
    """As if each step took minutes."""
    monkeypatch.setattr(loop, "PIECE_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SPACING", 0)
    return "checkpoint.minutes=1e-12"


@pytest.mark.parametrize(("settings", "kept"), [(TD3, 40), (PPO, 0)], ids=["td3", "ppo"])
@pytest.mark.sampled(1)
def test_checkpoints_come_by_the_clock_even_within_a_round(monkeypatch, slow_steps, settings, kept):
    taken, healthy = [], TrainingEnv.step

    def step(*arguments):
        taken.append(1)
        if len(taken) == 45:
            raise Killed
        return healthy(*arguments)

    monkeypatch.setattr(TrainingEnv, "step", step)
    with pytest.raises(Killed):
        train(settings, slow_steps, folder="run")
    assert summary("run")["checkpoint_step"] == kept
    resume("run", "checkpoint.minutes=2")
    lost_or_replayed = len(taken) - 200 - (20 if settings == TD3 else 0)  # a round ahead
    assert lost_or_replayed == 1 + {TD3: 4 + 40 % 9, PPO: 44 % 9}[settings]
    assert learned("run") == learned(train(settings).run_dir)


@pytest.mark.parametrize("stop", ["signal", "max_minutes"])
@pytest.mark.sampled(1)
def test_a_stop_does_not_wait_for_a_long_round(monkeypatch, slow_steps, stop):
    if stop == "signal":
        cue("nothing", age=130, signalled=True)
        with pytest.raises(Interrupted, match="at step 100"):
            train(PPO, folder="run")
    else:
        monkeypatch.setattr(loop, "PATIENCE_SECONDS", 0)
        assert train(PPO, "max_minutes=1e-9", folder="run").summary["steps"] == 0
    held = load_file(max(Path("run/checkpoints").iterdir()))
    assert len(held["/parts/sampler/pieces/0/columns/reward"]) == (30 if stop == "signal" else 1)
    CUE.unlink(missing_ok=True)
    assert weights(resume("run", "max_minutes=null").run_dir) == weights(train(PPO).run_dir)


def seed_that_fails(settings, **how):
    cue("raise", **how)
    with pytest.raises(RunError):
        train(settings)
    return int(Path("failed_in").read_text())


@pytest.mark.parametrize(
    ("settings", "deed", "how"),
    [
        pytest.param(INLINE, "nan", {"age": 155}, id="inline"),
        pytest.param(TD3, "raise", {"age": 155}, id="lagged"),
        pytest.param(PPO, "nan", {"age": 155}, id="on-policy"),
        pytest.param(f"{INLINE} algo.round_steps=40", "nan", {"age": 34}, id="first round"),
        pytest.param(TD3, "nan", {"age": 3, "evaluating": True}, id="evaluation"),
        pytest.param(WORKER, "segfault", {"age": 155}, id="worker"),
    ],
)
@pytest.mark.sampled(0, always=["inline", "evaluation"])
def test_one_resume_gets_past_an_episode_that_always_fails(settings, deed, how):
    evaluating = how.get("evaluating", False)
    cue(deed, seed=seed_that_fails(settings, **how), evaluating=evaluating)
    with pytest.raises(RunError):
        train(settings, folder="run")
    assert resume("run").summary["status"] == "finished"
    assert [line["step"] for line in metrics("run")] == sorted({m["step"] for m in metrics("run")})
    assert Path("run/train.log").read_text().count("failed again") == 1
    if evaluating:
        CUE.unlink()
        assert weights("run") == weights(train(settings).run_dir)

    # The episode that was dropped ends in the replay buffer, as every other does.
    stored = load_file(max(Path("run/checkpoints").iterdir()))
    rows = {k.rpartition("/columns/")[2]: v for k, v in stored.items() if "/sampler/" not in k}
    opened = np.flatnonzero(rows["first"][1:])
    assert len(opened) > 9
    assert settings == PPO or rows["truncated"][opened].all()


@pytest.mark.sampled(0)
def test_a_simulator_that_is_down_for_a_while_costs_no_exactness():
    cue("raise", age=155)
    with pytest.raises(RunError):
        train(INLINE, folder="run")
    cue("raise", age=1)
    for _ in range(2):
        with pytest.raises(RunError, match="diverged"):
            resume("run")
    assert_resumes_exactly(INLINE)


def test_a_fault_in_replaying_an_open_episode_blocks_no_resume(caplog):
    bad = seed_that_fails(INLINE, age=80)
    CUE.unlink()
    train_until(80, INLINE, folder="run")
    cue("raise", seed=bad)
    assert resume("run").summary["status"] == "finished"
    assert "not exact" in caplog.text


@pytest.mark.sampled(0)
def test_resumes_get_past_an_episode_that_kills_the_process():
    cue("segfault", seed=seed_that_fails(INLINE, age=155))
    assert in_own_process(*overrides(QUIET, INLINE, "hydra.run.dir=run")).returncode == -11
    assert in_own_process("resume=run").returncode == -11
    assert summary("run")["checkpoint_step"] == 140
    assert resume("run").summary["status"] == "finished"


def test_a_cap_of_10000_is_obeyed_unless_an_earlier_release_stored_it():
    run = train(INLINE, "steps=20 eval.max_steps=10000").run_dir
    assert saved_job(run).config().run.eval.max_steps == 10_000
    assert saved_job(TESTS / "fixtures/format1/run").config().run.eval.max_steps is None


def test_a_failing_constructor_is_named_by_file_and_line():
    line = (TESTS / "fragile_envs.py").read_text().splitlines().index("        assert size > 0") + 1
    with pytest.raises(InputError, match=rf"AssertionError, at \S+fragile_envs\.py:{line}\b"):
        train(TD3, "+env.kwargs.size=0")


def test_early_warnings_reach_the_log_and_are_printed_once(monkeypatch, capsys):
    root, reset = logging.getLogger(), TrainingEnv.__init__
    monkeypatch.setattr(root, "handlers", [])

    def as_dm_control_does(*arguments):
        root.addHandler(logging.StreamHandler())
        logging.getLogger("rl_train.envs").warning("mind the gap")
        reset(*arguments)

    monkeypatch.setattr(TrainingEnv, "__init__", as_dm_control_does)
    assert main(overrides(QUIET, INLINE, "steps=20 hydra.run.dir=run")) == 0
    assert capsys.readouterr().err == "rl-train: warning: mind the gap\n"
    assert "mind the gap" in Path("run/train.log").read_text()

    root.handlers.clear()
    train(INLINE, "steps=20")
    assert capsys.readouterr().err == "mind the gap\n"
