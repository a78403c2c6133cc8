"""What all commands share: errors as one or two lines, and the exit status."""

import os
import signal
import sys
import traceback
from collections.abc import Callable

from rl_train.core.errors import InputError, Interrupted, describe
from rl_train.core.redaction import redacted
from rl_train.system.output import printing_warnings, unfailing_output
from rl_train.system.text import printable


def exit_status(program: str, command: Callable[[], int | None]) -> int:
    with unfailing_output() as output, printing_warnings(f"{program}: warning: "):
        status = _status(program, command)
        output.flush()
        # Training leaves its result in a folder. The other commands print theirs.
        if output.error and program != "rl-train":
            print(f"{program}: error: Cannot print: {output.error.strerror}.", file=sys.stderr)
            return status or 1
        return status


def _status(program: str, command: Callable[[], int | None]) -> int:
    try:
        return command() or 0
    except Interrupted as interruption:
        print(f"{program}: {printable(str(interruption))}", file=sys.stderr)
        return 128 + interruption.signal
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Exception, SystemExit) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            print(redacted(traceback.format_exc()), end="", file=sys.stderr)
        print(f"{program}: error: {printable(describe(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
