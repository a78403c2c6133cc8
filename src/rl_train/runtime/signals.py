"""SIGINT and SIGTERM become a request to stop between rounds."""

import signal
import threading
from types import FrameType
from typing import Any, Self

from rl_train.core.errors import Interrupted


class StopRequest:
    """A second Ctrl-C does not wait for the round: the last checkpoint stands."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._earlier_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._earlier_handlers[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        if self.signal == number == signal.SIGINT:
            raise Interrupted(number, "Stopped at once; the last checkpoint stands.")
        self.signal = self.signal or number
