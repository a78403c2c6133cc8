"""Kills a run that has stopped responding to signals. A script, so that it starts quickly.

Native code that hangs while holding the GIL stops every Python thread. The signals then lie
unread in the run's wakeup socket, which this process can see.
"""

import json
import math
import os
import select
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.25
# Times the patience with a second signal: a run that is killed loses its last minutes.
LONG_PATIENCE = 12


def watch(run: int, heard: socket.socket, patience: float, signals: set[int]) -> None:
    """Until the run dies. While its threads run, it keeps writing news to our standard input."""
    unanswered = silent = 0.0  # counted in polls, since both processes may be suspended
    signalled, deadline, fault_file = False, math.inf, ""
    while os.getppid() == run:
        time.sleep(POLL_SECONDS)
        silent += POLL_SECONDS
        if select.select([0], [], [], 0)[0] and (news := os.read(0, 1 << 20)):
            silent, (signalled, deadline, fault_file) = 0.0, json.loads(news.splitlines()[-1])
        count = int(signalled)
        with suppress(BlockingIOError):
            unread = heard.recv(4096, socket.MSG_PEEK | socket.MSG_DONTWAIT)
            count += sum(number in signals for number in unread)
        unanswered = unanswered + POLL_SECONDS if count >= 2 else 0.0
        is_overdue = silent > LONG_PATIENCE * patience and (count or time.perf_counter() > deadline)
        place = _simulating(fault_file) if is_overdue else None
        if place or unanswered > patience:
            _kill_family(run)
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


def _kill_family(run: int) -> None:
    import psutil  # only now, since every run waits for this script to start

    parent = psutil.Process(run)
    for process in [*parent.children(recursive=True), parent]:
        if process.pid != os.getpid():
            with suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    pid, descriptor, seconds, *numbers = sys.argv[1:]
    watch(int(pid), socket.socket(fileno=int(descriptor)), float(seconds), set(map(int, numbers)))
