"""However a run ends, a checkpoint stands, its status is true, and no process is left."""

import os
import signal
import time
from pathlib import Path

import psutil
import pytest
from quitting_envs import Quitter
from support import (
    QUIET,
    SMALL_OFF_POLICY,
    command,
    metrics,
    overrides,
    resume,
    summary,
    train,
    weights,
)

from rl_train import RunError
from rl_train.cli.train import main
from rl_train.system.signals import STOP_SIGNALS

RUN = (
    f"algo=td3 env=quitting_envs:Quitter-v0 {SMALL_OFF_POLICY} steps=200 log.every=20 "
    "eval.every=120 checkpoint.every=100"
)


@pytest.fixture(autouse=True)
def _no_steps_yet():
    Quitter.longest = 0


def curve(run):
    return [{k: v for k, v in line.items() if not k.startswith("time/")} for line in metrics(run)]


@pytest.mark.parametrize(
    ("moment", "more", "checkpoint"),
    [
        ("1", "", None),
        ("90", "", 80),
        ("150", "", 140),
        ("evaluation", "", 120),
        ("evaluation", "eval.every=0", 200),
        ("evaluation", "eval.every=0 steps=190", 180),
    ],
)
@pytest.mark.sampled(3)
def test_sys_exit_fails_the_run_and_a_resume_loses_nothing(moment, more, checkpoint, capsys):
    Path("armed").write_text(f"exit {moment}")
    assert main(overrides(QUIET, RUN, more, "hydra.run.dir=run")) == 1

    (line,) = capsys.readouterr().err.splitlines()
    failed = summary("run")
    assert (failed["status"], failed.get("checkpoint_step")) == ("failed", checkpoint)
    assert "sys.exit(0)" in line
    assert "quitting_envs.py" in failed["error"]
    if checkpoint is not None:
        assert f"checkpoint of step {checkpoint} stands" in line
        assert Path(f"run/checkpoints/step_{checkpoint:010d}.safetensors").exists()

    Path("armed").unlink()
    resumed, undisturbed = resume("run"), train(RUN, more)
    assert resumed.summary["eval"] == undisturbed.summary["eval"]
    assert weights("run") == weights(undisturbed.run_dir)
    assert curve("run") == curve(undisturbed.run_dir)


def test_sys_exit_in_a_constructor_does_not_end_the_callers_script():
    Path("armed").write_text("exit make")
    with pytest.raises(RunError, match=r"sys\.exit\(0\)"):
        train(RUN)


def test_sys_exit_while_closing_leaves_a_finished_run_finished(caplog):
    Path("armed").write_text("exit close")
    assert train(RUN).summary["status"] == "finished"
    assert "sys.exit(0)" in caplog.text


def test_sys_exit_in_a_worker_fails_the_run():
    Path("armed").write_text("exit 150")
    before = set(psutil.Process().children())
    with pytest.raises(RunError, match=r"sys\.exit\(0\).*checkpoint of step 140 stands"):
        train(RUN, "sampler=process", folder="run")
    assert summary("run")["status"] == "failed"
    assert set(psutil.Process().children()) <= before


def wait_for(condition, process=None):
    deadline = time.monotonic() + 300
    while not condition():
        assert process is None or process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def logged(run="run"):
    path = Path(run, "metrics.jsonl")
    return path.read_bytes().count(b"\n") if path.exists() else 0


def test_a_run_with_workers_outlives_its_pipes_and_checkpoints_on_a_schedulers_signal():
    given = "steps=1e6 checkpoint.every=0 sampler=process +env.kwargs.chatty=true hydra.run.dir=run"
    with command("rl-train", *overrides(QUIET, RUN, given, "device.compile=false")) as run:
        try:
            run.stdout.close()
            run.stderr.close()
            wait_for(lambda: logged() > 10, run)
            children = psutil.Process(run.pid).children(recursive=True)
            for child in children:
                for number in STOP_SIGNALS:
                    child.send_signal(number)
            lines = logged()
            wait_for(lambda: logged() > lines + 10, run)
            assert not any(map(is_gone, children))
            run.send_signal(signal.SIGUSR2)
            assert run.wait(300) == 128 + signal.SIGUSR2
        finally:
            run.kill()
    stopped = summary("run")
    assert (stopped["status"], stopped["checkpoint_step"]) == ("interrupted", stopped["steps"])
    assert all(map(is_gone, children))


@pytest.mark.sampled(1)
@pytest.mark.parametrize("signals", [[signal.SIGKILL], [signal.SIGHUP, signal.SIGTERM]], ids=str)
def test_a_hung_worker_never_outlives_its_parent(signals):
    Path("armed").write_text("hang 150")
    with command("rl-train", *overrides(QUIET, RUN, "sampler=process hydra.run.dir=run")) as run:
        try:
            wait_for(lambda: Path("hanging").exists() and logged() == 7, run)
            children = psutil.Process(run.pid).children(recursive=True)
            for number in signals:
                os.kill(run.pid, number)
                time.sleep(1)
            errors = run.communicate(timeout=300)[1]
        finally:
            run.kill()
    assert int(Path("hanging").read_text()) in [child.pid for child in children]
    wait_for(lambda: all(map(is_gone, children)))
    if len(signals) == 2:
        assert (run.returncode, summary("run")["status"]) == (128 + signal.SIGTERM, "interrupted")
        assert "checkpoint of step 100 stands" in errors
