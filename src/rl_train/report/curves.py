"""Learning curves: the interquartile mean over seeds, in its bootstrap band."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from rl_train.core.protocols import Array
from rl_train.report.compare import LEADERS, Curve, TaskComparison
from rl_train.report.statistics import interquartile_mean, interval
from rl_train.system.text import printable

AXES = {"steps": "environment steps", "seconds": "wall-clock seconds"}
POINTS = 100
BAND_RESAMPLES = 500
PANELS_ACROSS = 2
MARK = "rl-report curves"  # in the PNG, so that only our own is ever replaced
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name may hold a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


def aligned(curves: Sequence[Curve], axis: str) -> tuple[Array, Array]:
    """Common positions, and each seed's scores there. A run that has ended keeps its last."""
    positions = [getattr(curve, axis) for curve in curves]
    grid = np.unique(np.concatenate(positions))
    grid = grid[grid >= max(own[0] for own in positions)]
    if len(grid) > POINTS:
        grid = np.linspace(grid[0], grid[-1], POINTS)
    scores = [np.interp(grid, own, one.scores) for own, one in zip(positions, curves, strict=True)]
    return grid, np.stack(scores)


def plot(task: TaskComparison, axis: str) -> bytes:
    """A PNG."""
    png = io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(6.4, 4.0))
        _panel(figure.add_axes((0.13, 0.13, 0.83, 0.78)), task, axis)
        figure.savefig(png, format="png", dpi=110)
    return png.getvalue()


def side_by_side(pngs: Sequence[bytes]) -> bytes:
    panels = [Image.open(io.BytesIO(png)) for png in pngs]
    (width, height), across = panels[0].size, min(len(panels), PANELS_ACROSS)
    sheet = Image.new("RGB", (width * across, height * -(-len(panels) // across)), "white")
    for place, panel in enumerate(panels):
        sheet.paste(panel, (width * (place % across), height * (place // across)))
    (about := PngInfo()).add_text("Software", MARK)
    sheet.save(png := io.BytesIO(), "PNG", pnginfo=about)
    return png.getvalue()


def _panel(panel: Axes, task: TaskComparison, axis: str) -> None:
    lines, labels = [], []
    names = sorted(one.name for one in task.standings[:LEADERS])  # for like colours in each task
    for standing in task.standings[:LEADERS]:
        grid, scores = aligned(standing.curves, axis)
        colour = f"C{names.index(standing.name)}"
        (line,) = panel.plot(grid, interquartile_mean(scores), "o-", c=colour, markevery=[-1], ms=4)
        band = interval(scores, BAND_RESAMPLES)
        if band is not None:
            panel.fill_between(grid, band[0], band[1], color=colour, alpha=0.18, lw=0)
        seeds = f"{len(scores)} seed{'s' if len(scores) > 1 else ''}"
        lines.append(line)
        labels.append(f"{printable(standing.name)} ({seeds}{', no band' if band is None else ''})")
    panel.axhline(task.threshold, color="grey", linestyle=":", linewidth=1)
    suffix = f": the best {LEADERS} of {len(task.standings)}" if task.standings[LEADERS:] else ""
    panel.set_title(printable(task.title) + suffix, wrap=True, fontsize="medium")
    panel.set(
        xlabel=AXES[axis],
        ylabel=printable(task.metric.label),
    )
    panel.set_xlim(left=0)
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.legend(lines, labels, fontsize="small").set_in_layout(False)
