"""`StopRequest` and `unfailing_output` alone, in small processes that load no torch."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU

import psutil
import pytest

from rl_train.system import signals
from rl_train.system.signals import StopRequest, request_stop
from rl_train.system.watchdog import kill_family

HANGING = """
import ctypes, subprocess, sys, time
from rl_train.cli.exits import exit_status
from rl_train.system import signals

signals.UNWIND_SECONDS = signals.CHECKPOINT_SECONDS = 0.5

def python():
    time.sleep(600)

def swallowing():
    while True:
        try:
            time.sleep(600)
        except BaseException:
            pass

def native(library=ctypes.CDLL):
    mutex, lock = ctypes.create_string_buffer(256), library(None).pthread_mutex_lock
    lock(mutex), lock(mutex)

def holding_the_gil():
    native(ctypes.PyDLL)

def holding_the_gil_after_the_first():
    while not signals._active[0].signal:
        time.sleep(0.01)
    time.sleep(0.1)
    holding_the_gil()

def command():
    with signals.StopRequest() as stop, stop.watched():
        print(subprocess.Popen(["sleep", "600"]).pid, flush=True)
        globals()[sys.argv[1]]()

sys.exit(exit_status("rl-train", command))
"""
PRINTING = """
import os, sys
from rl_train.cli.exits import exit_status

def command():
    for _ in range(3):
        print("\\udc80" * 9000, flush=True)
        print("warning", file=sys.stderr)
        sys.stdout.buffer.write(b"x" * 9000)
    with open("done", "w") as file:
        file.write(str(file.fileno() > 2))
    print("left in the buffer")

sys.exit(exit_status(sys.argv[1], command))
"""


@pytest.fixture
def handled():
    """Sets handlers for the test alone."""
    earlier = {number: signal.getsignal(number) for number in signals.STOP_SIGNALS}
    yield signal.signal
    for number, handler in earlier.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU])
def test_a_signal_that_arrives_twice_at_once_is_one_request(number, handled, monkeypatch):
    monkeypatch.setattr(signals, "DUPLICATE_SECONDS", 60)
    handled(number, signal.SIG_DFL)
    with StopRequest() as stop:
        signal.raise_signal(number)
        signal.raise_signal(number)
        time.sleep(0.05)
    assert stop.signal == number
    assert signal.getsignal(number) == signal.SIG_DFL


def test_signals_that_are_ignored_or_handled_elsewhere_are_left_so(handled):
    heard = []
    handled(SIGHUP, signal.SIG_IGN)
    handled(SIGUSR2, lambda number, _: heard.append(number))
    with StopRequest() as stop:
        signal.raise_signal(SIGHUP)
        signal.raise_signal(SIGUSR2)
    assert (stop.signal, heard) == (None, [SIGUSR2])


def test_our_own_requests_and_the_cpu_limit_are_never_a_second_signal(monkeypatch):
    monkeypatch.setattr(signals, "DUPLICATE_SECONDS", 0)
    with StopRequest() as stop:
        for _ in range(3):
            request_stop()
            signal.raise_signal(SIGXCPU)
            time.sleep(0.02)
    assert stop.signal == SIGTERM


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("hang", "first", "second", "pause"),
    [
        ("python", SIGTERM, SIGINT, 0.7),
        ("python", SIGUSR1, SIGTERM, 0),
        ("swallowing", SIGINT, SIGINT, 0.7),
        ("native", SIGTERM, SIGTERM, 0.7),
        ("holding_the_gil", SIGHUP, SIGTERM, 0.7),
        ("holding_the_gil_after_the_first", SIGTERM, SIGINT, 1),
    ],
)
@pytest.mark.sampled(3)
def test_a_second_signal_ends_any_hang_and_leaves_no_process(hang, first, second, pause):
    with subprocess.Popen([sys.executable, "-c", HANGING, hang], stdout=subprocess.PIPE) as run:
        try:
            child = psutil.Process(int(run.stdout.readline()))
            while psutil.Process(run.pid).status() == psutil.STATUS_RUNNING:
                time.sleep(0.01)
            run.send_signal(first)
            time.sleep(pause)
            run.send_signal(second)
            run.communicate(timeout=60)  # the child holds the pipe open while it lives
        finally:
            run.kill()
    assert run.returncode - 128 in (first, second) or ("gil" in hang and run.returncode == -9)
    assert has_ended(child) or not child.wait(60)


def test_a_family_includes_orphans_and_other_sessions_but_nobody_else():
    script = (
        "import subprocess, time\n"
        "subprocess.run('sleep 600 &', shell=True)\n"
        "subprocess.Popen(['sleep', '600'], start_new_session=True)\n"
        "print(flush=True), time.sleep(600)"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        leader = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        leader.stdout.readline()
        kill_family(leader.pid)
        leader.communicate(timeout=60)  # each of them holds the pipe open while it lives
    assert (leader.returncode, bystander.returncode) == (-signal.SIGKILL, 0)


@pytest.mark.parametrize(
    ("trouble", "program", "status"),
    [
        ("closed pipe", "rl-train", 0),
        ("closed pipe", "rl-eval", 0),
        ("lost terminal", "rl-train", 0),
        ("closed descriptors", "rl-train", 0),
        ("full disk", "rl-train", 0),
        ("full disk", "rl-eval", 1),
    ],
)
@pytest.mark.sampled(3)
def test_output_trouble_stops_no_command(trouble, program, status, tmp_path):
    command = [sys.executable, "-c", PRINTING, program]
    far, near = os.openpty() if trouble == "lost terminal" else os.pipe()
    os.close(far)
    if trouble == "closed descriptors":
        command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *command]
    elif trouble == "full disk":
        if not Path("/dev/full").exists():
            pytest.skip("needs /dev/full")
        command = ["sh", "-c", '"$@" >/dev/full', "sh", *command]
    ended = subprocess.run(command, stdout=near, stderr=near, check=False)
    os.close(near)
    assert (ended.returncode, (tmp_path / "done").read_text()) == (status, "True")
