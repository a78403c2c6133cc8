"""What `--out` writes: CSV tables, PNG curves, and one HTML page that needs no other file."""

import base64
import csv
import io
import os
from html import escape
from pathlib import Path
from typing import Any

from rl_train.core.errors import InputError
from rl_train.report.compare import Comparison
from rl_train.report.curves import AXES, MARK, plot, side_by_side
from rl_train.report.tables import (
    LEGEND,
    Record,
    TextTable,
    as_json,
    findings_table,
    left_out_table,
    pairs_table,
    scores_table,
)
from rl_train.storage.files import replacing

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
td { vertical-align: top; overflow-wrap: break-word; max-width: 36em }
div { overflow-x: auto }
nav { columns: 20em }
nav a { display: block }
img { width: 35em; max-width: 100%; margin-top: 1em }
</style>
<h1>rl-report</h1>
"""
PAGE_NAME = "report.html"
PAGE_TITLE = "<title>rl-report</title>"
CSV_STARTS = {
    "groups": b"task,group,metric,seeds,iqm,",
    "improvement": b"task,group,over,probability,",
    "left_out": b"run,status,note\r\n",
    "findings": b"run,code,message\r\n",
}
# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_files(comparison: Comparison, folder: Path) -> Path:
    """Returns the page's path. Replaces an earlier report, and nothing else."""
    files, earlier = _render(comparison), _earlier_report(folder)
    for name in files:
        if os.path.lexists(folder / name) and name not in earlier:
            raise InputError(
                f"{folder / name} is not part of an earlier report. Move it, or choose another "
                "--out."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name in earlier - {PAGE_NAME}:
        (folder / name).unlink()
    for name, content in files.items():  # the page first: it vouches for the others
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    return folder / PAGE_NAME


def _earlier_report(folder: Path) -> set[str]:
    """The names of its files, known by their content: our page, its pictures, our headers."""

    def read(name: str) -> bytes:
        path = folder / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    if PAGE_TITLE.encode() not in (page := read(PAGE_NAME))[: len(PAGE)]:
        return set()
    tables = {
        f"{name}.csv" for name, start in CSV_STARTS.items() if read(f"{name}.csv").startswith(start)
    }
    pictures = {name: read(name) for name in (f"curves_{axis}.png" for axis in AXES)}
    embedded = {name for name, png in pictures.items() if _source(png).encode() + b'"' in page}
    marked = {name for name, png in pictures.items() if MARK.encode() in png}
    return {PAGE_NAME, *tables, *embedded, *marked}


def _render(comparison: Comparison) -> dict[str, bytes]:
    tasks, records = comparison.tasks, as_json(comparison)
    tables = {f"{name}.csv": _csv(records[name]) for name in CSV_STARTS if records[name]}
    curves = {axis: [plot(task, axis) for task in tasks] for axis in AXES if tasks}
    parts = [
        (task.title, _html(scores_table(task)) + _html(pairs_table(task), folded=True))
        for task in tasks
    ]
    for axis, pngs in curves.items():
        images = (f'<img alt="Score against {AXES[axis]}" src="{_source(png)}">' for png in pngs)
        parts = [(title, html + img) for (title, html), img in zip(parts, images, strict=True)]
    of_runs = findings_table(comparison), left_out_table(comparison)
    parts += [(table.title, _html(table)) for table in of_runs if table.rows]
    links = "".join(f'<a href="#s{i}">{escape(title)}</a>' for i, (title, _) in enumerate(parts))
    sections = [
        PAGE,
        *(f"<p>{escape(text)}</p>" for text in [LEGEND, *comparison.notes]),
        f"<nav>{links}</nav>" if len(parts) > 2 else "",
        *(f'<section id="s{i}">{html}</section>' for i, (_, html) in enumerate(parts)),
        "</html>\n",
    ]
    pictures = {f"curves_{axis}.png": side_by_side(pngs) for axis, pngs in curves.items()}
    return {PAGE_NAME: "\n".join(sections).encode(errors="replace"), **tables, **pictures}


def _source(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _csv(records: list[Record]) -> bytes:
    columns = [name for name, value in records[0].items() if not isinstance(value, list)]
    rows = ([_inert(record[name]) for name in columns] for record in records)
    text = io.StringIO(newline="")
    csv.writer(text).writerows([columns, *rows])
    return text.getvalue().encode(errors="replace")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _html(table: TextTable, folded: bool = False) -> str:
    if not table.rows:
        return ""
    rows = [_row("th", table.header), *(_row("td", row) for row in table.rows)]
    title, body = escape(table.title), "\n".join(["<div><table>", *rows, "</table></div>"])
    if folded:
        return f"<details><summary>{title}</summary>{body}</details>"
    return f"<h2>{title}</h2>{body}"


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
