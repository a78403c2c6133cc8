"""Killing a process with all that it started, and the watchdogs that do so from outside.

Native code that hangs while holding the GIL stops every Python thread, so a watchdog is a
process. It runs this file as a script, which starts quickly.
"""

import json
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.25
# Times the patience with a second signal: a run that is killed loses its last minutes.
LONG_PATIENCE = 12


def offspring(pid: int) -> set[int]:
    """Its descendants and, if it has led a session, the orphans that are left in that."""
    import psutil  # only now, since every run starts a watchdog

    found = set()
    with suppress(psutil.Error):
        found = {child.pid for child in psutil.Process(pid).children(recursive=True)}
    for other in psutil.pids():
        with suppress(OSError):
            if other != pid and os.getsid(other) == pid:
                found.add(other)
    return found


def kill_family(pid: int, spared: Collection[int] = ()) -> None:
    """Never kills the caller."""
    for member in [pid, *offspring(pid)]:
        if member != os.getpid() and member not in spared:
            with suppress(OSError):
                os.kill(member, signal.SIGKILL)


def guard_worker(worker: int, seconds: float) -> None:
    """Leaves it that long once our input closes, as it does when the worker's parent dies."""
    sys.stdin.read()
    time.sleep(seconds)
    kill_family(worker)


def guard_run(
    run: int, wakeup: int, signals: list[int], patience: float, deadline: float, fault_file: str
) -> None:
    """While the run's threads live, one keeps writing to our input: 1 after a signal, else 0.

    Signals that came since then lie unread in the run's `wakeup` socket.
    """
    heard, signalled = socket.socket(fileno=wakeup), 0
    unanswered = silent = 0.0  # counted in polls, since both processes may be suspended
    while os.getppid() == run:
        time.sleep(POLL_SECONDS)
        silent += POLL_SECONDS
        if select.select([0], [], [], 0)[0] and (news := os.read(0, 1 << 20)):
            silent, signalled = 0.0, news[-1]
        count = signalled
        with suppress(BlockingIOError):
            unread = heard.recv(4096, socket.MSG_PEEK | socket.MSG_DONTWAIT)
            count += sum(number in signals for number in unread)
        unanswered = unanswered + POLL_SECONDS if count >= 2 else 0.0
        is_overdue = silent > LONG_PATIENCE * patience and (count or time.perf_counter() > deadline)
        place = _simulating(fault_file) if is_overdue else None
        if place or unanswered > patience:
            kill_family(run)
            if place:
                phase, step = place
                print(
                    f"The simulator hung while holding Python's GIL, in {phase} from step {step}, "
                    "so the run was killed. Its last checkpoint stands.",
                    file=sys.stderr,
                )
            return


def _simulating(fault_file: str) -> list[str] | None:
    """Writing a large checkpoint may hold the GIL too, and must go on."""
    with suppress(OSError):
        return Path(fault_file).read_text().partition("\n")[0].split()
    return None


if __name__ == "__main__":
    globals()[sys.argv[1]](*json.loads(sys.argv[2]))
