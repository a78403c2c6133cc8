"""One policy's scores over a grid of conditions, as a table or a heat map."""

import io
import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.config.overrides import as_override_value, key_of, parsed, quoted
from rl_train.core.errors import InputError
from rl_train.storage.files import not_ours, replacing
from rl_train.system.text import figure, printable

MAX_CONDITIONS = 1_000
MAX_LABELLED_CELLS = 150
MARK = "rl-eval heat map"  # in the PNG, so that only our own is ever replaced

Result = Mapping[str, Any]  # an evaluation, with the values that vary under "set"


class Condition(NamedTuple):
    changes: list[str]
    values: dict[str, Any]  # of the keys that vary


def conditions(changes: Sequence[str]) -> list[Condition]:
    """Every combination of the values, by Hydra's grammar for sweeps."""
    grid = [Condition([], {})]
    for change in changes:
        key = key_of(change)
        if "=" not in change or not (found := parsed(quoted(change))).is_sweep_override():
            grid = [Condition([*one.changes, change], one.values) for one in grid]
            continue
        if sum(key_of(other) == key for other in changes) > 1:
            raise InputError(f"--set names {key} twice. List its values once, as in {key}=1,2")
        if not found.is_discrete_sweep() or change.startswith(f"{key}=glob("):
            raise InputError(f"--set {change}: list the values, as in {key}=1,2 or range(1,5)")
        texts = list(itertools.islice(found.sweep_string_iterator(), MAX_CONDITIONS + 1))
        if not 0 < len(grid) * len(texts) <= MAX_CONDITIONS:
            raise InputError(f"--set must give between 1 and {MAX_CONDITIONS:,} conditions.")
        values = {f"{key}={text}": parsed(quoted(f"{key}={text}")).value() for text in texts}
        grid = [
            Condition([*one.changes, typed], {**one.values, key: value})
            for one in grid
            for typed, value in values.items()
        ]
    return grid


def measures(result: Result) -> dict[str, float]:
    """By the names that are logged under `eval/`, where those differ from the JSON's."""
    scores = {key: value for key, value in result.items() if key not in ("set", "episodes")}
    flat = {key: value for key, value in scores.items() if isinstance(value, float)}
    for kind in "info", "info_sum":
        flat |= {f"{kind}/{key}": value for key, value in result.get(kind, {}).items()}
    return flat


def print_table(results: Sequence[Result]) -> None:
    scores = [measures(result) for result in results]
    names = list(dict.fromkeys(name for one in scores for name in one))
    rows = [
        [*_labels(result), *(figure(one[name]) if name in one else "-" for name in names)]
        for result, one in zip(results, scores, strict=True)
    ]
    print_rows([[*results[0]["set"], *names], *rows])


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def require_heat_map(path: Path, grid: Sequence[Condition]) -> None:
    if len(grid[0].values) not in (1, 2):
        raise InputError("--heatmap needs one or two --set KEY=A,B with several values.")
    if path.suffix.lower() != ".png" or not path.parent.is_dir():
        raise InputError(f"--heatmap {path}: name a .png file, in a folder that exists.")
    if os.path.lexists(path) and not (path.is_file() and MARK.encode() in path.read_bytes()):
        raise not_ours(path, "--heatmap")


def write_heat_map(results: Sequence[Result], metric: str | None, path: Path) -> None:
    import matplotlib as mpl
    import numpy as np
    from matplotlib.figure import Figure

    scores = [measures(result) for result in results]
    known = {name: None for one in scores for name in one}
    asked = metric.removeprefix("eval/") if metric else "success_rate"
    spellings = asked, f"info/{asked}", f"{asked}_mean", *["return_mean"] * (not metric)
    if (name := next((one for one in spellings if one in known), None)) is None:
        raise InputError(f"--metric {metric} is none of {', '.join(known)}.")
    keys = list(results[0]["set"])
    ticks = [list(dict.fromkeys(axis)) for axis in zip(*map(_labels, results), strict=True)]
    cells = np.array([one.get(name, np.nan) for one in scores]).reshape(-1, len(ticks[-1]))

    with mpl.rc_context({"text.parse_math": False}):
        size = np.clip(0.6 * np.array(cells.shape[::-1]) + (3, 1.5), (6, 2.5), 20)
        picture = Figure(figsize=tuple(size), layout="constrained")
        axes = picture.add_subplot(title=printable(name), xlabel=keys[-1], yticks=[])
        limits = (0, 1) if name == "success_rate" else (None, None)
        image = axes.imshow(cells, aspect="auto", origin="lower", clim=limits)
        picture.colorbar(image)
        axes.set_xticks(range(len(ticks[-1])), ticks[-1])
        if len(keys) == 2:
            axes.set_yticks(range(len(ticks[0])), ticks[0])
            axes.set_ylabel(keys[0])
        for row, column in np.ndindex(cells.shape) if cells.size <= MAX_LABELLED_CELLS else ():
            value = float(cells[row, column])
            colour = "white" if value < sum(image.get_clim()) / 2 else "black"
            axes.text(column, row, figure(value), ha="center", va="center", color=colour)
        picture.savefig(png := io.BytesIO(), format="png", metadata={"Software": MARK})
    with replacing(path) as scratch:
        scratch.write_bytes(png.getvalue())


def _labels(result: Result) -> list[str]:
    return [as_override_value(value) for value in result["set"].values()]
