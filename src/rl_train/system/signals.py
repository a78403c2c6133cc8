"""A signal becomes a request to stop between rounds. A second one ends the run where it is.

So does a simulator that keeps a stop waiting, but that leaves a checkpoint.
"""

import json
import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import IO, Any, Self

from rl_train.core.errors import Interrupted, RunError
from rl_train.system import watchdog
from rl_train.system.stuck import Stuck, Waits, simulator_call

# Taken only where they would kill the process: nohup ignores SIGHUP, and submitit handles SIGUSR2.
IF_UNHANDLED = (signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *IF_UNHANDLED)
NUDGE = signal.SIGURG  # from our own thread, to make the main one raise; harmless if it comes late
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
def stop_signals_blocked(numbers: Iterable[int] = STOP_SIGNALS) -> Iterator[None]:
    """A process started meanwhile inherits the block: schedulers signal every process of a job."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def handler_kept(number: int) -> Iterator[None]:
    """Puts back the signal's handler, whoever replaces it meanwhile."""
    handler = signal.getsignal(number)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextmanager
def guarded(guard: Callable[..., None], *arguments: Any, **options: Any) -> Iterator[IO[bytes]]:
    """Runs a function of `watchdog` in a process, with these `Popen` options. Yields its input."""
    command = [sys.executable, "-P", watchdog.__file__, guard.__name__, json.dumps(arguments)]
    with stop_signals_blocked():
        process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **options
        )
    with process:
        try:
            assert process.stdin
            yield process.stdin
        finally:
            process.kill()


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
        self._taken: list[int] = []  # the signals that we handle
        self._second: int | None = None
        self._to_raise: BaseException | None = None  # for the main thread, when it is nudged
        self._nudged: tuple[FrameType | None, float] = None, 0.0  # which call, and its wait then
        self._watchdog_input: IO[bytes] | None = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        _active.append(self)
        if threading.current_thread() is not threading.main_thread():
            return self
        self._earlier_children = watchdog.offspring(os.getpid())
        unhandled = [one for one in IF_UNHANDLED if signal.getsignal(one) == signal.SIG_DFL]
        self._taken = [signal.SIGINT, signal.SIGTERM, *unhandled]
        # Python's handlers wait for the main thread, but this socket hears of a signal at once.
        self._heard, self._wakeup = map(self._opened.enter_context, socket.socketpair())
        self._heard.settimeout(LOOK_SECONDS)
        self._wakeup.setblocking(False)
        earlier = signal.set_wakeup_fd(self._wakeup.fileno(), warn_on_full_buffer=False)
        self._opened.callback(signal.set_wakeup_fd, earlier)
        for number in (*self._taken, NUDGE):
            self._opened.enter_context(handler_kept(number))
            signal.signal(number, self._handle)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        _active.remove(self)
        with self._opened:
            if self._taken:
                self._wakeup.send(b"\0")
                self._watcher.join()
            if self._second:
                watchdog.kill_family(os.getpid(), self._earlier_children)

    @contextmanager
    def watched(self, fault_file: str = "") -> Iterator[None]:
        """For code that may hang while holding the GIL, which only another process can end.

        The file's first line is blank unless a simulator is at work.
        """
        if not self._taken:
            yield
            return
        heard, numbers = self._heard.fileno(), list({*self._taken} - {signal.SIGXCPU})
        arguments = os.getpid(), heard, numbers, UNWIND_SECONDS, self.waits.deadline, fault_file
        with guarded(watchdog.guard_run, *arguments, pass_fds=[heard]) as pipe:
            os.set_blocking(pipe.fileno(), False)
            self._watchdog_input = pipe
            yield

    def explained(self, error: BaseException, more: str = ".") -> BaseException:
        """What `Stuck` is to the caller."""
        if not isinstance(error, Stuck):
            return error
        message = f"{error}{more}"
        return Interrupted(self.signal, message) if self.signal else RunError(message)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if number != NUDGE:
            self.signal = self.signal or number
            return
        error, self._to_raise = self._to_raise, None
        if error and self in _active and (self._second or simulator_call(frame)):
            raise error

    def _watch(self) -> None:
        """In a thread of its own, until the run has ended."""
        first_at = second_at = math.inf
        latest = 0
        while (number := self._next_signal()) != 0:
            now = time.monotonic()
            if number in self._taken and not self._second:
                self.signal = self.signal or number  # the main thread may be held in native code
                if now < first_at:
                    first_at = now
                elif number == signal.SIGXCPU:
                    pass  # the kernel repeats it every second
                elif now - first_at > DUPLICATE_SECONDS:
                    latest, second_at = number, now
                elif number != signal.SIGHUP:  # a lost terminal sends two, and nobody is waiting
                    latest, second_at = number, first_at + CHECKPOINT_SECONDS
            if self._watchdog_input:
                with suppress(OSError, ValueError):  # it has ended
                    self._watchdog_input.write(bytes([bool(self.signal)]))
            if self._second:
                if now > second_at + UNWIND_SECONDS:
                    self._exit(Interrupted(latest, f"{STOPPED_AT_ONCE} The run did not respond."))
            elif now >= second_at:
                self._second, second_at = latest, now
                self._nudge(Interrupted(latest, STOPPED_AT_ONCE))
            elif number is None:
                self._look()

    def _next_signal(self) -> int | None:
        """None if it is time for a look, and 0 once the run has ended."""
        with suppress(TimeoutError):
            return self._heard.recv(1)[0]
        return None

    def _look(self) -> None:
        """At the main thread. It is nudged out of a call that is stuck, or else left there."""
        frame, waits = sys._current_frames().get(threading.main_thread().ident or 0), self.waits
        stuck = waits.look(frame, LOOK_SECONDS, bool(self.signal))
        if not (stuck and waits.call):
            return
        if waits.call.frame is not self._nudged[0]:
            self._nudged = waits.call.frame, waits.seconds
            self._nudge(stuck)
        elif waits.seconds - self._nudged[1] > UNWIND_SECONDS:
            self._exit(stuck)

    def _nudge(self, error: BaseException) -> None:
        self._to_raise = error
        signal.pthread_kill(threading.main_thread().ident or 0, NUDGE)

    def _exit(self, error: BaseException) -> None:
        try:
            os.write(2, f"{(error := self.ending(error))}\n".encode())
        finally:
            watchdog.kill_family(os.getpid(), self._earlier_children)
            os._exit(128 + error.signal if isinstance(error, Interrupted) else 1)


def _forget_in_child() -> None:
    """A signal to a process that an environment has forked is not a signal to the run."""
    if _active:
        _active.clear()
        signal.set_wakeup_fd(-1)


os.register_at_fork(after_in_child=_forget_in_child)
