"""A signal becomes a request to stop between rounds. A second one ends the run where it is.

So does a simulator that keeps a stop waiting, but that leaves a checkpoint.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import IO, Any, Self

import psutil

from rl_train.core.errors import Interrupted, RunError
from rl_train.system import watchdog
from rl_train.system.stuck import Stuck, Waits, simulator_call

# Taken only where they would kill the process: nohup ignores SIGHUP, and submitit handles SIGUSR2.
IF_UNHANDLED = (signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *IF_UNHANDLED)
# One request often arrives twice: sent to the process and to its group, or passed on by a wrapper.
DUPLICATE_SECONDS = 0.5
CHECKPOINT_SECONDS = 20.0  # what a duplicate leaves for the round and its checkpoint
UNWIND_SECONDS = 5.0  # what a second signal leaves for closing environments and files
LOOK_SECONDS = 0.25
STOPPED_AT_ONCE = "Stopped at once by a second signal."

_active: list["StopRequest"] = []


def request_stop() -> None:
    """SIGTERM from our own code. It never counts as a second signal, however often it is asked."""
    if stops := _active[-1:]:
        stops[0].signal = stops[0].signal or signal.SIGTERM
    else:
        os.kill(os.getpid(), signal.SIGTERM)


def stop_is_due() -> bool:
    """Whether this process's run has had a signal, or has used up its time."""
    return any(stop.signal or time.perf_counter() >= stop.waits.deadline for stop in _active[-1:])


@contextmanager
def stop_signals_blocked() -> Iterator[None]:
    """A process started meanwhile inherits the block: schedulers signal every process of a job."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class StopRequest:
    """`signal` is the first that came. A second raises `Interrupted` in the main thread, and a
    simulator for which `waits` has no more patience raises `Stuck` there.

    If that does not unwind the run, as when an environment hangs in native code or swallows the
    exception, `ending` is called from another thread and the process exits. Then, and after a
    second signal, the processes that were started meanwhile are killed.
    """

    def __init__(self) -> None:
        self.signal: int | None = None
        self.waits = Waits()
        self.ending: Callable[[BaseException], BaseException] = self.explained
        self.fault_file = ""  # whose first line is blank unless a simulator is at work
        self._stuck: Stuck | None = None  # for the main thread to raise
        self._nudges = 0  # signals of our own, that the watcher has yet to hear
        self._nudged: tuple[FrameType | None, float] = None, 0.0  # which call, and its wait then
        self._earlier_handlers: dict[int, Any] = {}
        self._second: int | None = None
        self._may_raise = True
        self._watchdog_input: IO[bytes] | None = None

    def __enter__(self) -> Self:
        _active.append(self)
        if threading.current_thread() is not threading.main_thread():
            return self
        self._earlier_children = set(psutil.Process().children(recursive=True))
        # Python's handlers wait for the main thread, but this socket hears of a signal at once.
        self._heard, self._wakeup = (end.detach() for end in socket.socketpair())
        os.set_blocking(self._wakeup, False)
        self._earlier_wakeup = signal.set_wakeup_fd(self._wakeup, warn_on_full_buffer=False)
        for number in STOP_SIGNALS:
            if number not in IF_UNHANDLED or signal.getsignal(number) == signal.SIG_DFL:
                self._earlier_handlers[number] = signal.signal(number, self._handle)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._may_raise, self._stuck = False, None
        _active.remove(self)
        if not self._earlier_handlers:
            return
        signal.set_wakeup_fd(self._earlier_wakeup)
        os.write(self._wakeup, b"\0")
        self._watcher.join()
        os.close(self._wakeup)
        os.close(self._heard)
        if self._second:
            self._kill_children()
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """For code that may hang while holding the GIL, which only another process can end."""
        if not self._earlier_handlers:
            yield
            return
        numbers = self._earlier_handlers.keys() - {signal.SIGXCPU}
        arguments = [os.getpid(), self._heard, UNWIND_SECONDS, *map(int, numbers)]
        with stop_signals_blocked():
            process = subprocess.Popen(
                [sys.executable, "-P", watchdog.__file__, *map(str, arguments)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[self._heard],
            )
        assert process.stdin
        os.set_blocking(process.stdin.fileno(), False)
        self._watchdog_input = process.stdin
        with process:
            try:
                yield
            finally:
                process.kill()

    def tell_watchdog(self) -> None:
        if self._watchdog_input:
            news = json.dumps([bool(self.signal), self.waits.deadline, self.fault_file])
            with suppress(OSError, ValueError):  # it has ended
                self._watchdog_input.write(f"{news}\n".encode())

    def explained(self, error: BaseException, more: str = ".") -> BaseException:
        """What `Stuck` is to the caller."""
        if not isinstance(error, Stuck):
            return error
        message = f"{error}{more}"
        return Interrupted(self.signal, message) if self.signal else RunError(message)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if stuck := self._stuck:
            self._stuck = None
            if simulator_call(frame):
                raise stuck
            return
        self.signal = self.signal or number
        if self._second and self._may_raise:
            self._may_raise = False
            raise Interrupted(self._second, STOPPED_AT_ONCE)

    def _watch(self) -> None:
        with suppress(EOFError):
            self._second = self._await_second_signal()
            signal.pthread_kill(threading.main_thread().ident or 0, self._second)
            deadline = time.monotonic() + UNWIND_SECONDS
            while self._next_signal(deadline):
                pass
            self._exit(Interrupted(self._second, f"{STOPPED_AT_ONCE} The run did not respond."))

    def _exit(self, error: BaseException) -> None:
        try:
            os.write(2, f"{(error := self.ending(error))}\n".encode())
        finally:
            self._kill_children()
            os._exit(128 + error.signal if isinstance(error, Interrupted) else 1)

    def _look(self) -> None:
        """At the main thread. It is nudged out of a call that is stuck, or else left there."""
        main, waits = threading.main_thread().ident or 0, self.waits
        self.tell_watchdog()
        stuck = waits.look(sys._current_frames().get(main), LOOK_SECONDS, bool(self.signal))
        if not (stuck and waits.call) or self._second:
            return
        if waits.call.frame is not self._nudged[0]:
            self._stuck, self._nudged = stuck, (waits.call.frame, waits.seconds)
            self._nudges += 1
            signal.pthread_kill(main, signal.SIGTERM)
        elif waits.seconds - self._nudged[1] > UNWIND_SECONDS:
            self._exit(stuck)

    def _await_second_signal(self) -> int:
        latest = self._next_signal(None)
        first_at, deadline = time.monotonic(), None
        self.signal = self.signal or latest  # the main thread may be held in native code
        self.tell_watchdog()
        while number := self._next_signal(deadline):
            if number == signal.SIGXCPU:  # the kernel repeats it every second
                continue
            if time.monotonic() - first_at > DUPLICATE_SECONDS:
                return number
            if number != signal.SIGHUP:  # a lost terminal sends two, and nobody is waiting
                latest, deadline = number, first_at + CHECKPOINT_SECONDS
        return latest

    def _next_signal(self, deadline: float | None) -> int:
        """0 at the deadline. Raises `EOFError` once the run has ended."""
        pipe = select.poll()
        pipe.register(self._heard, select.POLLIN)
        while deadline is None or time.monotonic() < deadline:
            if not pipe.poll(1000 * LOOK_SECONDS):
                self._look()
                continue
            (number,) = os.read(self._heard, 1)
            if number == 0:
                raise EOFError
            if number == signal.SIGTERM and self._nudges:
                self._nudges -= 1
            elif number in self._earlier_handlers:
                return number
        return 0

    def _kill_children(self) -> None:
        for child in set(psutil.Process().children(recursive=True)) - self._earlier_children:
            with suppress(psutil.Error):
                child.kill()


def _forget_in_child() -> None:
    """A signal to a process that an environment has forked is not a signal to the run."""
    if _active:
        _active.clear()
        signal.set_wakeup_fd(-1)


os.register_at_fork(after_in_child=_forget_in_child)
