"""Ranking a search's trials, whose evaluations need not fall on the same steps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rl_train.storage.scores import Merit, as_result, common_step, logged_evaluations, merit
from rl_train.sweeps.board import Row

History = list[list[float]]  # for each evaluation, its step and then its `Merit`


def history_of(row: Row, run_dir: Path | None = None) -> History:
    """The job's log, if it is at hand, and its latest evaluation, which may not be in there yet."""
    if (latest := row.progress.evaluation) is None:
        return []
    step = row.progress.evaluated_at or row.progress.steps
    lines = logged_evaluations(run_dir) if run_dir else []
    if row.progress.status == "finished":  # steps may pass the budget
        step = min(step, row.budget)
    earlier = [
        [line["step"], *merit({**latest, **as_result(line)})]
        for line in lines
        if line["step"] < step
    ]
    return [*earlier, [step, *merit(latest)]]


def merit_at(history: History, step: float) -> Merit | None:
    """Interpolated between evaluations. None before the first; after the last, the last."""
    if not history or step < history[0][0]:
        return None
    steps, *columns = np.transpose(history)
    return Merit(*(float(np.interp(step, steps, column)) for column in columns))


def is_below_median(history: History, finished: Sequence[History]) -> bool:
    """Whether its best evaluation is below the median of the others at its latest step."""
    others = [found for one in finished if (found := merit_at(one, history[-1][0]))]
    return bool(others) and max(point[1:] for point in history) < np.median(others, 0).tolist()


def ranked(histories: dict[Row, History], at_equal_steps: bool = True) -> list[Row]:
    """Best first, at the latest step that most finished trials (else stopped ones) reached.

    Those with no score at that step come below the rest, by how far they got.
    """
    finished = {row for row in histories if row.progress.status == "finished"}
    stopped = {row for row in histories if row.progress.status == "stopped"}
    spans = {
        row: (history[0][0], row.budget if row in finished else history[-1][0])
        for row, history in histories.items()
    }
    step = common_step([spans[row] for row in finished or stopped or spans])

    def standing(row: Row) -> tuple[float, ...]:
        first, last = spans[row]
        at = last if row in finished and not at_equal_steps else step
        if first <= at <= last and row.progress.status != "pruned":
            return (np.inf, *(merit_at(histories[row], at) or ()))
        return (last, *histories[row][-1][1:])

    return sorted(histories, key=standing, reverse=True)
