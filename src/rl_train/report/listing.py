"""`rl-report --list`: one line for each finished run."""

import json
from collections.abc import Sequence

from rl_train.report.runs import SCORED, Run
from rl_train.system.text import printable

COLUMNS = ("name", "algo", "env", "seed", "steps", "return_mean", "success_rate", "folder")


def list_runs(runs: Sequence[Run], as_json: bool) -> None:
    finished = [run for run in runs if run.status in SCORED]
    facts = ({**run.summary, **run.summary["eval"], "folder": str(run.folder)} for run in finished)
    records = [{column: known.get(column) for column in COLUMNS} for known in facts]
    if as_json:
        print(json.dumps(records))
        return
    # Plain lines, since a table would fold a long folder, which could then not be copied.
    rows = [list(COLUMNS), *([_text(value) for value in record.values()] for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if left_out := len(runs) - len(finished):
        print(f"{left_out} more did not finish.")


def _text(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))
