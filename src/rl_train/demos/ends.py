"""Where a file's episodes end, and whether each terminated or was cut short."""

from collections.abc import Callable

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.demos.checks import FLAG, NUMBER, checked
from rl_train.demos.table import END_FLAGS, EPISODE_MARKS, STEP_MARKS, Table

NO_ENDS = "episodes have no ends; expected `terminations` and `truncations`, or `dones`"
ENTRIES_AT_ONCE = 2**20


class Ends:
    """`stops` holds the step after each episode's last."""

    def __init__(self, table: Table, lane_stops: Array, limit: int | None) -> None:
        self.table, self.limit = table, limit
        self.steps, self.marked = _marked_stops(table)
        self.flags = {name: self._flag(name) for name in table.among(*END_FLAGS)}
        is_mixed = "episode_ids" in table and _are_mixed(table["episode_ids"])
        self.marked = None if is_mixed else self.marked
        self.is_stated = bool(self.flags) or self.marked is not None
        ended = self._any(*END_FLAGS)
        if len(self.flags) == len(END_FLAGS) and (ended & ~self._any(*END_FLAGS[:2])).any():
            raise InputError(
                f"{table.key('dones')} disagrees with the other two end flags; expected one kind"
            )
        self.lane_stops = np.union1d(lane_stops, [self.steps])
        stated = np.flatnonzero(ended) + 1 if self.marked is None else self.marked
        self.stops = np.union1d(stated, self.lane_stops)
        self.has_order = self.is_stated
        self.has_last = np.ones(self.steps, bool)  # by step: whether its next observation is true

        if paired := [name for name in table.spaces if f"next_{name}" in table]:
            for name in paired:
                table.require_rows(name, self.steps)
                table.require_rows(f"next_{name}", self.steps)
            self._follow_next_observations(paired)
        elif is_mixed:
            self.is_stated = self.has_order = False
        elif self.marked is None and not self._any("truncations", "dones").any():
            extra_rows = {len(table[name]) - self.steps for name in table.spaces}
            if len(self.stops) not in extra_rows:
                self.stops = np.union1d(self.stops, self._time_limits())

    @property
    def lengths(self) -> Array:
        return np.diff(self.stops, prepend=0)

    def require_order(self, setting: str) -> None:
        """Without `has_order`, each step stands as an episode."""
        if not self.has_order:
            raise InputError(
                f"its steps are shuffled, or their episodes are not marked; {setting} expects "
                "episodes in order"
            )

    def terminated(self, ask_task: Callable[[int, int], bool | None]) -> Array:
        """Of each episode. `ask_task(episode, steps)` tells whether so long a one terminates.

        Many writers save `terminated or truncated` under either name. So an end at the time limit
        is in doubt, unless the file shows elsewhere that it tells the two apart.
        """
        last, flags = self.stops - 1, self.flags
        name = "terminations" if "terminations" in flags else "dones"
        limit = self.limit or int(self.lengths.max())
        at_limit = self.lengths >= limit
        claimed, cut = self._any(name)[last], self._any("truncations")[last]
        if name not in flags and self.marked is not None:
            claimed = np.isin(self.stops, self.marked) | at_limit
        has_two_kinds = len(flags.keys() | {name}) > 1
        if not self.has_order:
            at_limit = claimed & (abs(claimed.sum() * (self.limit or 0) - self.steps) < limit)
            if name == "dones" and self.limit and not has_two_kinds and (claimed > at_limit).any():
                raise InputError(
                    f"its steps are shuffled, so {self.table.key(name)} may mark terminations or "
                    "time limits; expected `terminations` and `truncations`"
                )
        terminated = claimed & ~cut if name == "dones" else claimed
        ran_out = self._any(*END_FLAGS)[last] | (at_limit & ~np.isin(self.stops, self.lane_stops))
        doubted = claimed & at_limit & ~(ran_out & ~claimed).any()
        if has_two_kinds and (claimed > at_limit).any():
            doubted &= cut
        if not doubted.any():
            return terminated
        if (answer := ask_task(int(doubted.argmax()), limit)) is not None:
            return np.where(doubted, answer, terminated)
        is_trusted = ~cut & (has_two_kinds or self.limit is None)
        return np.asarray(terminated & (~doubted | is_trusted))

    def _flag(self, name: str) -> Array:
        """One a step, though the file may give one an episode."""
        values = checked(self.table[name], FLAG, self.table.key(name)).astype(bool)
        if self.marked is not None and len(values) == len(self.marked) != self.steps:
            return np.isin(np.arange(self.steps), self.marked[values] - 1)
        self.table.require_rows(name, self.steps)
        return values

    def _any(self, *names: str) -> Array:
        given = [self.flags[name] for name in names if name in self.flags]
        return np.asarray(np.logical_or.reduce([np.zeros(self.steps, bool), *given]))

    def _time_limits(self) -> Array:
        """Where the task must have cut the stretches that are longer than it allows."""
        within = np.arange(self.steps) - np.repeat(self.stops - self.lengths, self.lengths) + 1
        return np.flatnonzero(within % (self.limit or self.steps + 1) == 0) + 1

    def _follow_next_observations(self, names: list[str]) -> None:
        table, key = self.table, self.table.key(f"next_{names[0]}")
        pairs = [(table[name], table[f"next_{name}"]) for name in names]
        continues = np.logical_and.reduce([_close(now[1:], after[:-1]) for now, after in pairs])
        inside = ~np.isin(np.arange(1, self.steps), self.stops)
        breaks = np.flatnonzero(inside & ~continues) + 1
        unexplained = np.setdiff1d(breaks, self._time_limits())
        self.has_order = len(unexplained) <= max(inside.sum() / 4, 2)
        if not self.has_order:
            for shift, fault in enumerate(("repeats the observations", "runs a step behind them")):
                same = [_close(now[: self.steps - shift], after[shift:]) for now, after in pairs]
                if np.logical_and.reduce(same).mean() > 0.9 - 0.4 * shift:
                    raise InputError(f"{key} {fault}; expected the one after each step")
            self.stops, self.is_stated = np.arange(1, self.steps + 1), bool(self.flags)
            return
        if len(unexplained) and not self.is_stated:
            raise InputError(NO_ENDS)
        # Where both kinds of end are marked, a break is a splice, as in a replay buffer's ring.
        if len(unexplained) and self.marked is None and self.flags.keys() == {"terminations"}:
            raise InputError(
                f"{key} does not continue episode {np.searchsorted(self.stops, unexplained[0])}; "
                "expected steps in order, with an end flag on each episode's last"
            )
        # A vector environment returns the next episode's first observation in place of the last.
        resets = np.setdiff1d(self.stops, self.lane_stops)
        if len(resets) > 1 and continues[resets - 1].all():
            moved = ~np.logical_and.reduce([_close(a[resets - 1], a[resets]) for a, _ in pairs])
            self.has_last[resets - 1] = ~moved
        self.stops = np.union1d(self.stops, breaks)


def _marked_stops(table: Table) -> tuple[int, Array | None]:
    """The number of steps, and the episodes' stops if something other than flags gives them."""
    flags, marks = table.among(*END_FLAGS), table.among(*STEP_MARKS)
    observations = len(table[next(iter(table.spaces))])
    for name in table.among(*EPISODE_MARKS):
        stops = checked(table[name], NUMBER, table.key(name)).astype(int)
        if name == "episode_lengths":
            stops = np.cumsum(stops)
        elif name == "indices":  # the imitation library's, where each episode has an extra row
            total = len(table["actions"]) if "actions" in table else observations - len(stops) - 1
            stops = np.append(stops, total)
        elif len(stops) > 1 and np.isin(stops, (0, 1)).all():  # flags, under that name
            return len(stops), np.flatnonzero(stops) + 1
        fits = len(stops) and observations - stops[-1] in (0, len(stops))
        if fits and (np.diff(stops, prepend=0) > 0).all():
            return int(stops[-1]), stops
        if not (flags or marks):
            raise InputError(
                f"{table.key(name)} does not divide {observations} observations into episodes"
            )
        table.unused.append(table.spelt.get(name, name))
    steps = len(table[table.among(*marks, *flags, "actions", *table.spaces)[0]])
    if "episode_starts" in table:
        starts = checked(table["episode_starts"], FLAG, table.key("episode_starts"))
        return steps, np.flatnonzero(starts[1:]) + 1
    if "episode_ids" in table:
        ids = checked(table["episode_ids"], NUMBER, table.key("episode_ids"))
        return steps, np.flatnonzero(ids[1:] != ids[:-1]) + 1
    return steps, None


def _are_mixed(ids: Array) -> bool:
    """Whether episodes keep coming back, as in shuffled steps or those of several environments."""
    runs = 1 + np.count_nonzero(ids[1:] != ids[:-1])
    return bool(runs > max(len(ids) / 4, len(np.unique(ids))))


def _close(ours: Array, theirs: Array) -> Array:
    """Row by row. In pieces, since comparing turns bytes into floats."""
    same = np.empty(len(ours), bool)
    size = max(ENTRIES_AT_ONCE * len(ours) // max(ours.size, 1), 1)
    for start in range(0, len(ours), size):
        at = slice(start, start + size)
        entries = np.isclose(ours[at], theirs[at], atol=1e-5)
        same[at] = entries.reshape(len(entries), -1).all(1)
    return same
