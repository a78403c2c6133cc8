"""How a job and its sweep talk: small files, since every launcher shares the sweep's folder."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

# stopped: short of its budget, by max_minutes or a callback
Status = Literal["queued", "running", "finished", "stopped", "pruned", "interrupted", "failed"]


@dataclass
class Progress:
    status: Status = "queued"
    steps: int = 0
    evaluation: dict[str, Any] | None = None  # the latest, as in summary.json
    evaluated_at: int = 0
    error: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def post(self, progress: Progress) -> None:
        self._write("progress", dataclasses.asdict(progress))

    def progress(self) -> Progress | None:
        posted = self._read("progress")
        return None if posted is None else Progress(**posted)

    def ask_to_stop(self) -> None:
        self._write("stop", True)

    @property
    def stop_is_asked(self) -> bool:
        return (self.folder / "stop").exists()

    def give_verdict(self, steps: int, prune: bool) -> None:
        self._write("verdict", [steps, prune])

    def verdict(self, steps: int) -> bool | None:
        """Whether the evaluation at `steps` ends the job; None until the sweep has answered."""
        decided_at, prune = self._read("verdict") or (None, None)
        return prune if decided_at == steps else None

    def _write(self, name: str, content: Any) -> None:
        # Whole or absent, but not synced: nothing here has to outlive the sweep.
        scratch = self.folder / f"{name}.partial"
        scratch.write_text(json.dumps(content), encoding="utf-8")
        scratch.replace(self.folder / name)

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
