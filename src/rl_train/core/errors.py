"""Errors that reach the user as one or two lines."""

import difflib
import traceback
from collections.abc import Iterable

from rl_train.core.redaction import redacted

CLOSE = 0.65  # by difflib's ratio: one wrong letter in three


class InputError(ValueError):
    """Bad settings or input, found before training. Commands exit with 2."""


class RunError(RuntimeError):
    """A failure while running. Commands exit with 1."""


class WorkerDied(RunError):
    """It could not say at which step."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run after a checkpoint. Commands exit with 128 + `signal`."""

    def __init__(self, signal: int, message: str) -> None:
        super().__init__(signal, message)
        self.signal = signal
        self.message = message

    def __str__(self) -> str:
        return self.message


def nearest(name: str, names: Iterable[str], cutoff: float = CLOSE) -> str | None:
    """The name most like `name`, ignoring case, if any is close."""
    by_lower = {candidate.lower(): candidate for candidate in names}
    matches = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def did_you_mean(name: str, names: Iterable[str], prefix: str = "", cutoff: float = CLOSE) -> str:
    """A sentence to append to a message, or nothing: a far-fetched suggestion misleads."""
    suggestion = nearest(name, names, cutoff)
    return f" Did you mean {prefix}{suggestion}?" if suggestion else ""


def describe(error: BaseException) -> str:
    """One line for any error; an unexpected one is named by its type."""
    text = " ".join(redacted(str(error)).split())
    if isinstance(error, InputError | RunError | Interrupted):
        return text
    if isinstance(error, SystemExit):
        stack = traceback.extract_tb(error.__traceback__)
        # W&B wraps sys.exit, and its wrapper is not the caller.
        frames = [frame for frame in stack if frame.name != "exit"] or list(stack)
        where = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
        return redacted(f"SystemExit: sys.exit({error.code!r}) was called{where}")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def origin(error: BaseException) -> str:
    """The line that raised it, for an error that comes before there is a log."""
    if type(error.__context__) is TypeError and type(error) is TypeError:
        error = error.__context__  # Gymnasium raises a constructor's TypeError again
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{frame.filename}:{frame.lineno}"


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f"{feature} needs the '{extra}' extra: pip install 'rl-train[{extra}]'")
