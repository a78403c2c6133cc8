"""A worker in a child process. Arrays cross in shared memory; a pipe says where they lie."""

import gc
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import IO, Any

from rl_train.core.errors import RunError, WorkerDied, describe
from rl_train.core.redaction import redacted
from rl_train.system.output import unfailing_output
from rl_train.system.signals import STOP_SIGNALS, guarded, stop_signals_blocked
from rl_train.system.watchdog import guard_worker, kill_family

CLOSING_SECONDS = 2


class Channel:
    """The two ends speak in turn, so one block of memory serves both directions."""

    def __init__(self, pipe: Connection, memory_file: int) -> None:
        self.pipe, self.memory_file = pipe, memory_file
        self.memory = mmap.mmap(-1, 1)
        self.mapped = 0

    def send(self, message: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(message, 5, buffer_callback=buffers.append)
        blocks = [buffer.raw() for buffer in buffers]
        self._rewind(sum(map(len, blocks)))
        for block in blocks:
            self.memory.write(block)
        self.pipe.send((outline, [len(block) for block in blocks]))

    def receive(self) -> Any:
        outline, sizes = self.pipe.recv()
        self._rewind(sum(sizes))
        return pickle.loads(outline, buffers=[bytearray(self.memory.read(size)) for size in sizes])

    def _rewind(self, size: int) -> None:
        if size > self.mapped:
            if os.fstat(self.memory_file).st_size < size:
                os.ftruncate(self.memory_file, 2 * size)
            self.memory = mmap.mmap(self.memory_file, 0)
            self.mapped = len(self.memory)
        self.memory.seek(0)


def _memory_file() -> IO[bytes]:
    """Nameless, so a kill leaves nothing behind. Not in /dev/shm, which containers keep small."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("rl-train"), "r+b")
    return tempfile.TemporaryFile()


class ProcessLink:
    """A plain subprocess: `multiprocessing` would run the user's script again in the child."""

    def __init__(self) -> None:
        ours, theirs = Pipe()
        self._opened = ExitStack()
        self.file = self._opened.enter_context(_memory_file())
        handles = theirs.fileno(), self.file.fileno()
        with stop_signals_blocked():  # until the child has set them to be ignored
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *map(str, handles)],
                pass_fds=handles,
                start_new_session=True,  # Ctrl-C is for the parent, which first takes a checkpoint
            )
        apart = {"stderr": subprocess.DEVNULL, "start_new_session": True}  # it must outlast us
        watchdog = guarded(guard_worker, self.process.pid, CLOSING_SECONDS, **apart)
        self._opened.enter_context(watchdog)
        theirs.close()
        self.channel = Channel(ours, self.file.fileno())
        self.has_answered = False

    def send(self, method: str, *arguments: Any) -> None:
        with suppress(OSError):  # `receive` reports a dead worker
            self.channel.send((method, *arguments))

    def is_busy(self) -> bool:
        return not self.channel.pipe.poll()

    def receive(self) -> Any:
        self.has_answered = True
        try:
            answer, failure = self.channel.receive()
        except (EOFError, OSError):
            status = self.process.wait()
            how = f"of signal {-status} ({signal.strsignal(-status)})" if status < 0 else ""
            raise WorkerDied(f"A sampler worker died {how or f'with status {status}'}") from None
        if failure is not None:
            summary, details = failure
            raise RunError(summary) from RuntimeError(details)
        return answer

    def close(self) -> None:
        self.channel.pipe.close()
        try:
            # One that is still starting has nothing to close.
            self.process.wait(timeout=CLOSING_SECONDS if self.has_answered else 0)
        except subprocess.TimeoutExpired:
            kill_family(self.process.pid)
            self.process.wait()
        self._opened.close()


def serve(channel: Channel) -> None:
    """Until the parent closes the pipe, or dies."""
    for number in STOP_SIGNALS:  # schedulers signal every process of a job
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    from rl_train.sampling.worker import Worker  # brings in torch

    worker = Worker()
    with suppress(EOFError, OSError):
        while True:
            request = channel.receive()
            try:
                reply: tuple[Any, Any] = worker.call(*request), None
            except (Exception, SystemExit) as error:
                reply = None, (describe(error), redacted(traceback.format_exc()))
            channel.send(reply)
    worker.close()
    gc.freeze()  # the parent is waiting, and a last collection of torch's objects is slow


if __name__ == "__main__":
    with unfailing_output():
        serve(Channel(Connection(int(sys.argv[1])), int(sys.argv[2])))
