"""Workers collect only from the task that the learner's process has."""

import os
from pathlib import Path

import fragile_envs
import psutil
import pytest
from gymnasium.envs.classic_control import pendulum
from support import (
    QUIET,
    SMALL_OFF_POLICY,
    command,
    overrides,
    train,
    weights,
    worker_processes,
)

from rl_train.sampling.process_link import ProcessLink
from rl_train.system import machine
from rl_train.training import plan
from rl_train.training.display import Observer

RUN = f"algo=td3 env=fragile_envs:Fragile-v0 {SMALL_OFF_POLICY} steps=200"


class CountsWorkers(Observer):
    def advanced(self, steps):
        self.workers = len(worker_processes(psutil.Process()))


@pytest.fixture
def cores(monkeypatch):
    monkeypatch.setattr(plan, "MIN_STEPS_FOR_WORKERS", 200)
    return lambda count: monkeypatch.setattr(machine, "usable_cores", lambda: count)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("case", ["own task", "installed task", "asked for workers"])
def test_a_scripts_change_that_shows_late_is_trained_on(cores, monkeypatch, caplog, case):
    settings = {"installed task": "env=Pendulum", "asked for workers": "sampler=process"}
    settings = RUN, settings.get(case, "")
    if case == "installed task":
        monkeypatch.setattr(pendulum, "DEFAULT_X", 1.0)
    else:
        monkeypatch.setattr(fragile_envs, "WIND", -0.5)
    cores(2)
    changed = train(*settings)
    assert ("DEFAULT_X" if case == "installed task" else "fragile_envs.WIND") in caplog.text
    cores(1)
    if case == "asked for workers":
        monkeypatch.undo()
        assert weights(changed.run_dir) != weights(train(*settings).run_dir)
    else:
        assert weights(changed.run_dir) == weights(train(*settings).run_dir)


def test_a_scripts_own_task_stays_here_though_no_change_is_seen(cores, caplog):
    cores(2)
    train(RUN, observer=(watching := CountsWorkers()))
    assert watching.workers == 0
    assert "may change fragile_envs" in caplog.text


@pytest.mark.sampled(0)
def test_the_command_gives_ones_own_task_a_worker():
    if machine.usable_cores() < 2:
        pytest.skip("needs two cores")
    given = overrides(QUIET, RUN, "steps=10000 eval.every=20 eval.stop_at=-100")
    printed, errors = command("rl-train", *given).communicate()
    assert "collecting in 1 worker" in printed
    assert not errors


def test_a_link_needs_no_room_in_dev_shm():
    link = ProcessLink()
    try:
        if not Path("/dev/shm").is_dir():
            pytest.skip("needs /dev/shm")
        assert os.fstat(link.file.fileno()).st_dev != Path("/dev/shm").stat().st_dev
    finally:
        link.close()
