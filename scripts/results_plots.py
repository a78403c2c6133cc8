"""Draws the plots that open docs/results.md, from docs/results/."""

from check_table import ROOT, load_checks
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from results_page import REFERENCE, SUITE, figures, read, seconds, suite

CURRICULA = {
    "stack": "Stacking two cubes",
    "pick_obstacle": "Lifting over a wall",
    "labyrinth": "The labyrinth",
}


def suite_plot() -> Figure:
    checks = load_checks()
    results = {name: result for name, result in suite(checks).items() if checks[name].published}
    figure = Figure(figsize=(7.4, 3.2), layout="constrained")
    axes, labels = figure.subplots(), []
    for place, (name, result) in enumerate(results.items()):
        others = dict(checks[name].published)
        reference = others.pop(REFERENCE)
        shares = [score / reference for score in figures(result["runs"])]
        marks = axes.plot(shares, [place] * len(shares), "o", c="C0", label="algo=auto, each seed")
        for (learner, score), style in zip(others.items(), ("C1x", "C7+"), strict=True):
            marks += axes.plot(score / reference, place, style, label=f"{learner}, published")
        labels.append(
            f"{name.removeprefix(SUITE)}, {max(seconds(result['runs'])) / 60:.1f} CPU min"
        )
    axes.axvline(1, color="k", linewidth=0.6)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=f"return, as a share of {REFERENCE}'s at the same step", xlim=(0, None))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(handles=marks, loc="outside lower center", ncols=3, frameon=False)
    return figure


def curricula_plot() -> Figure:
    figure = Figure(figsize=(7.4, 2.6), layout="constrained")
    panels = figure.subplots(1, len(CURRICULA), sharey=True)
    for axes, (name, title) in zip(panels, CURRICULA.items(), strict=True):
        marks = []
        for check, label, colour in (name, "with HGG", "C0"), (f"{name}_her", "HER alone", "C1"):
            result = read(check)
            assert result is not None, f"{check} has not been run"
            for run in result["runs"]:
                (line,) = axes.plot(*zip(*run["curve"], strict=True), color=colour, label=label)
            marks.append(line)
        axes.set(title=title, xlabel="environment steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("success rate, each seed")
    figure.legend(handles=marks, loc="outside lower center", ncols=2, frameon=False)
    return figure


if __name__ == "__main__":
    for file_name, draw in ("suite", suite_plot), ("comparison", curricula_plot):
        draw().savefig(ROOT / "docs" / "media" / f"{file_name}.png", dpi=100)
