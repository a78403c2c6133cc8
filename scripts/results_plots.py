"""Draws the manual's learning curves from docs/results/, with one line for each seed."""

from check_table import ROOT
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from results_page import read

# file name: (title, {check: label})
PLOTS = {
    "push": (
        "FetchPush: TD3 with HER",
        {"push_default": "as shipped", "safe_push_her": "no task knowledge"},
    ),
    "comparison": (
        "FetchPickObstacle: lifting a cube over a wall",
        {"pick_obstacle_graph_hgg": "HER with graph HGG", "pick_obstacle_her": "HER alone"},
    ),
}


def draw(title: str, labels: dict[str, str]) -> Figure:
    figure = Figure(figsize=(5.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for colour, (name, label) in enumerate(labels.items()):
        result = read(name)
        assert result is not None, f"{name} has not been run"
        for run in result["runs"]:
            (line,) = axes.plot(*zip(*run["curve"], strict=True), color=f"C{colour}")
        seeds = len(result["runs"])
        line.set_label(f"{label} ({seeds} seed{'s' * (seeds > 1)})")
    axes.set(title=title, xlabel="environment steps", ylabel="success rate", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


if __name__ == "__main__":
    for file_name, plot in PLOTS.items():
        draw(*plot).savefig(ROOT / "docs" / "media" / f"{file_name}.png", dpi=100)
