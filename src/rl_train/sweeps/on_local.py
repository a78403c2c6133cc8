"""`launcher=local`: a process for each job, forked from one that has already imported torch."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from multiprocessing import forkserver
from typing import Any

import psutil

from rl_train.sweeps.launcher import Handle, Launcher, children_ignoring
from rl_train.sweeps.worker import Order, run_job
from rl_train.system.machine import limit_spinning, usable_cores
from rl_train.system.signals import STOP_SIGNALS, request_stop
from rl_train.system.watchdog import kill_family

# On macOS, a process that has loaded system frameworks cannot safely fork.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
# What a job whose sweep was killed has for its checkpoint. Nobody is left to end a hung one.
ORPHAN_SECONDS = 600.0


@contextmanager
def local_launcher() -> Iterator[Launcher]:
    limit_spinning()  # before the fork server imports torch
    server = _fork_server() if START_METHOD == "forkserver" else nullcontext()
    with server, closing(_Local()) as launcher:
        yield launcher


@contextmanager
def _fork_server() -> Iterator[None]:
    earlier = set(psutil.Process().children())
    forkserver.set_forkserver_preload(["rl_train.training.session", __name__])
    with children_ignoring(*STOP_SIGNALS):
        forkserver.ensure_running()
    try:
        yield
    finally:
        # It would end by itself, but only after the command has returned.
        for child in set(psutil.Process().children()) - earlier:
            with suppress(psutil.Error):
                if any(forkserver.__name__ in word for word in child.cmdline()):
                    kill_family(child.pid)
                    # multiprocessing reaps it, and starts another if a later sweep needs one.
                    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)


class _Local:
    def __init__(self) -> None:
        self.cores: int | None = usable_cores()
        self.slots: dict[int, _Process] = {}

    def submit(self, name: str, order: Order) -> Handle:
        """A job takes the first free slot, and its slot decides its GPU."""
        self.slots = {slot: one for slot, one in self.slots.items() if not one.done()}
        slot = next(slot for slot in itertools.count() if slot not in self.slots)
        self.slots[slot] = _Process(order, slot)
        return self.slots[slot]

    def close(self) -> None:
        for process in self.slots.values():
            if not process.done():
                process.kill()


class _Process(Handle):
    def __init__(self, order: Order, slot: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.process = context.Process(target=_run_detached, args=(order, slot))
        self.process.start()

    def done(self) -> bool:
        return not self.process.is_alive()

    def withdraw(self) -> None:
        """There is no queue: the job has its process, and will find the request to stop."""

    def kill(self) -> None:
        kill_family(self.process.pid)
        self.process.join()

    def close(self) -> str:
        self.kill()
        code = self.process.exitcode
        if code < 0:
            hint = ", perhaps for want of memory" if -code == signal.SIGKILL else ""
            return f"Its process was killed by {signal.Signals(-code).name}{hint}."
        return f"Its process ended with status {code}."


def _run_detached(order: Order, slot: int) -> None:
    """The terminal's signals are for the sweep alone, which then stops each job in good order."""
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    if order.job.raw["device"]["name"] in ("auto", "cuda"):
        take_gpu(slot)
    run_job(order)


def take_gpu(slot: int) -> None:
    """Leaves this process and its children one of the visible GPUs. Call it before CUDA starts."""
    import torch

    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = range(torch.cuda.device_count()) if listed is None else listed.split(",")
    if usable := [str(gpu).strip() for gpu in gpus if str(gpu).strip()]:
        os.environ["CUDA_VISIBLE_DEVICES"] = usable[slot % len(usable)]


def _stop_when_orphaned() -> None:
    sweep = multiprocessing.parent_process()
    assert sweep is not None
    sweep.join()
    deadline = time.monotonic() + ORPHAN_SECONDS
    while time.monotonic() < deadline:
        request_stop()
        time.sleep(0.5)
    kill_family(os.getpid())
    os._exit(1)
