"""Where a simulator failed, so that a resume can tell a fault that recurs from one that passed."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rl_train.storage.folder import FAULT

TRAINING, EVALUATION = "training", "evaluation"
LINE = 48


class Fault(NamedTuple):
    phase: str
    step: int  # at which the round or the evaluation began
    times: int

    @property
    def recurs(self) -> bool:
        """Every other attempt repeats the episodes, since the cause may lie outside them."""
        return self.times % 2 == 0


class Faults:
    """A file's first line says where the simulator is at work, and is blank at any other time.

    So it tells of a crash or a kill as well as of an error. The second holds the fault before.
    """

    def __init__(self, run_dir: Path) -> None:
        self.path = run_dir / FAULT
        self.earlier: Fault | None = None
        self.place: tuple[str, int] | None = None

    def open(self, resume: bool) -> None:
        self.earlier = latest_fault(self.path.parent) if resume else None
        self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o666)
        self.leave()
        self._write(1, " ".join(map(str, self.earlier or ())))

    def enter(self, phase: str, step: int) -> None:
        self.place = phase, step
        self._write(0, f"{phase} {step}")

    def leave(self) -> None:
        self.place = None
        self._write(0, "")

    def came_at(self, phase: str, step: int) -> bool:
        return self.earlier is not None and self.earlier[:2] == (phase, step)

    def forget(self) -> None:
        """Once a checkpoint lies beyond the earlier fault."""
        self.earlier = None
        self._write(1, "")

    def close(self) -> None:
        os.close(self.file)
        if not (self.place or self.earlier):
            self.path.unlink(missing_ok=True)

    def _write(self, line: int, text: str) -> None:
        with suppress(OSError):  # a full disk is reported by what matters more
            os.pwrite(self.file, f"{text:{LINE - 1}}\n".encode(), line * LINE)


def latest_fault(run_dir: Path) -> Fault | None:
    earlier = None
    with suppress(OSError, ValueError):
        last, before = map(str.split, (run_dir / FAULT).read_text().splitlines())
        if before:
            phase, step, times = before
            earlier = Fault(phase, int(step), int(times))
        phase, step = last
        repeats = earlier.times if earlier and earlier[:2] == (phase, int(step)) else 0
        return Fault(phase, int(step), repeats + 1)
    return earlier
