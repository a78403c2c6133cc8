"""What `--out` writes: CSV tables, PNG curves, and one HTML page that needs no other file."""

import base64
import csv
from html import escape
from pathlib import Path
from typing import Any

from rl_train.report.compare import Comparison
from rl_train.report.curves import AXES, plot
from rl_train.report.tables import (
    LEGEND,
    Record,
    TextTable,
    as_json,
    left_out_table,
    pairs_table,
    scores_table,
)

PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rl-report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; margin: 1.5em 0 0.3em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 0.2em 1.2em 0.2em 0; border-bottom: 1px solid #ddd }
img { max-width: 100%; margin-top: 1em }
</style>
<h1>rl-report</h1>
"""
# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_files(comparison: Comparison, folder: Path) -> Path:
    """Returns the page's path."""
    folder.mkdir(parents=True, exist_ok=True)
    records = as_json(comparison)
    for name in ("groups", "improvement", "left_out"):
        _write_csv(folder / f"{name}.csv", records[name])
    tasks, pictures = comparison.tasks, []
    for axis, wording in AXES.items():
        path = folder / f"curves_{axis}.png"
        path.unlink(missing_ok=True)
        if tasks:
            path.write_bytes(png := plot(tasks, axis))
            source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            pictures.append(f'<img alt="Score against {wording}" src="{source}">')
    sections = [
        PAGE,
        f"<p>{escape(LEGEND)}</p>",
        *(_html(scores_table(task)) + _html(pairs_table(task), folded=True) for task in tasks),
        *pictures,
        _html(left_out_table(comparison)),
        "</html>\n",
    ]
    page = folder / "report.html"
    page.write_text("\n".join(sections), encoding="utf-8", errors="replace")
    return page


def _write_csv(path: Path, records: list[Record]) -> None:
    if not records:
        path.unlink(missing_ok=True)  # an earlier report's
        return
    columns = [name for name, value in records[0].items() if not isinstance(value, list)]
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        rows = ([_inert(record[name]) for name in columns] for record in records)
        csv.writer(file).writerows([columns, *rows])


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _html(table: TextTable, folded: bool = False) -> str:
    if not table.rows:
        return ""
    rows = [_row("th", table.header), *(_row("td", row) for row in table.rows)]
    title, body = escape(table.title), "\n".join(["<table>", *rows, "</table>"])
    if folded:
        return f"<details><summary>{title}</summary>{body}</details>"
    return f"<h2>{title}</h2>{body}"


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
