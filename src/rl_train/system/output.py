"""Standard output and error that cannot fail, whoever prints: what nobody can read is dropped."""

import errno
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from rl_train.core.redaction import RedactingFormatter
from rl_train.system.text import printable

READER_IS_GONE = (errno.EPIPE, errno.EIO, errno.EBADF, errno.ECONNRESET)


class UnfailingStream:
    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.error: OSError | None = None  # of a write that somebody meant to read: a full disk

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.stream, name)
        return UnfailingStream(found) if name == "buffer" else found

    def write(self, content: Any) -> int:
        try:
            self._attempt(self.stream.write, content)
        except UnicodeEncodeError:
            self._attempt(self.stream.write, content.encode("ascii", "backslashreplace").decode())
        return len(content)

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        self._attempt(self.stream.flush)

    def finish(self) -> None:
        """Leaves nothing in the buffer, where it would fail again as Python exits."""
        try:
            self.stream.flush()
        except OSError as error:
            self._note(error)
            self._discard()

    def _attempt(self, action: Callable[..., object], *arguments: Any) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self._note(error)

    def _note(self, error: OSError) -> None:
        if error.errno in READER_IS_GONE:
            self._discard()
        else:
            self.error = error

    def _discard(self) -> None:
        """By the descriptor, so that native code and later child processes are covered too."""
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.stream.fileno())


class _Printable(RedactingFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, super().format(record).split("\n")))


@contextmanager
def printing_warnings(prefix: str = "") -> Iterator[None]:
    """Once each: a handler that an import adds to the root logger meanwhile hears none."""
    handler, logger = logging.StreamHandler(), logging.getLogger("rl_train")
    handler.setLevel(logging.WARNING)
    handler.setFormatter(_Printable(f"{prefix}%(message)s"))
    propagates, logger.propagate = logger.propagate, logger.propagate and logger.hasHandlers()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagates


@contextmanager
def unfailing_output() -> Iterator[UnfailingStream]:
    """Yields standard output."""
    # A standard descriptor that was closed at the start would go to the next file that we open.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    with os.fdopen(descriptor, "w", encoding="utf-8") as nowhere:
        out: Any = UnfailingStream(sys.stdout or nowhere)
        err: Any = UnfailingStream(sys.stderr or nowhere)
        with redirect_stdout(out), redirect_stderr(err):
            try:
                yield out
            finally:
                out.finish()
                err.finish()
