"""A file's columns as checked episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import BRIGHTEST
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Spec
from rl_train.demos import checks, trial
from rl_train.demos.axes import lay_end_to_end
from rl_train.demos.checks import FLAG, NUMBER, checked
from rl_train.demos.config import DemosConfig
from rl_train.demos.ends import NO_ENDS, Ends
from rl_train.demos.episode import MASK, SEEN, flat_actions
from rl_train.demos.table import Table
from rl_train.envs.task import Task


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use {path}: {error}.") from error


class Episodes:
    """`observations`, by key, `actions` and `rewards` have a row for each step.

    `lasts` (as `observations`, as far as the file has them), `has_last` and `terminated` have one
    for each episode. `chosen` has the numbers of the episodes to use.
    """

    validated = 0  # so many of the last that are chosen are marked for validation by the file

    def __init__(
        self, table: Table, spec: Spec, selection: DemosConfig, needs: set[str], task: Task | None
    ) -> None:
        self.table, self.spec, self.task = table, spec, task
        self.tolerated: dict[str, float] = {}  # how far beyond its bounds the task takes an entry
        for name, space in table.spaces.items():
            if name not in table:
                raise InputError(f"`{name}` is missing; expected rows of {space}")
        if "action" in needs and "actions" not in table:
            raise InputError(
                "`actions` is missing; this method expects it. bco, gaifo and vdi need none"
            )
        limit = task.horizon if task else None
        lane_stops = lay_end_to_end(table, limit)
        self.series = {**table.spaces, **({MASK: self._mask_space()} if MASK in table else {})}
        for name, space in self.series.items():
            for column in table.among(name, f"next_{name}"):
                table.columns[column] = checked(table[column], space, table.key(column))
        self.ends = ends = Ends(table, lane_stops, limit)
        self.actions = self._per_step("actions", spec.action.space)
        if self.actions is not None:
            checks.check_actions(self.actions, spec.action.space, table.key("actions"))
        self.observations, self.lasts = self._observations()
        self.has_last = ends.has_last[ends.stops - 1] & bool(self.lasts.keys() - {MASK})
        lacks_successors = "next_obs" in needs and not self.has_last.any()
        if not ends.is_stated and ("reward" in needs or lacks_successors):
            raise InputError(f"{NO_ENDS}, and `next_observations` if its steps are out of order")
        self.terminated = np.zeros(len(ends.stops), bool)
        if "reward" in needs and task is not None:
            self.terminated = ends.terminated(self._terminates_at)
        self.rewards = self._per_step("rewards", NUMBER)
        if spec.obs.has_history:
            ends.require_order(
                "algo.inputs.history" if spec.history.length > 1 else "env.pixels.stack"
            )
        self.chosen = self._choose(selection)
        self.lengths = ends.lengths[self.chosen]

    def load(self, places: Array, rows: Array) -> tuple[Columns, Columns, Array | None]:
        """Observations, lasts and actions of the episodes at these places in `chosen`."""
        observations = {key: seen[rows] for key, seen in self.observations.items()}
        lasts = {key: seen[self.chosen[places]] for key, seen in self.lasts.items()}
        return observations, lasts, None if self.actions is None else self.actions[rows]

    def _terminates_at(self, episode: int, steps: int) -> bool | None:
        assert self.task is not None
        if self.task.is_simulated:
            return trial.terminates_at(self.task, self._actions_of(episode), steps)
        # With nobody to ask, a length that several episodes end at and none passes is a limit.
        is_limit = "truncations" not in self.table and (self.ends.lengths >= steps).sum() > 1
        return False if is_limit else None

    def _choose(self, selection: DemosConfig) -> Array:
        if selection.successes_only or selection.max_episodes:
            self.ends.require_order("choosing episodes")
        is_wanted = self._successes() if selection.successes_only else self.ends.lengths
        if not is_wanted.any():
            raise InputError("no steps are left to learn from")
        return np.flatnonzero(is_wanted)[: selection.max_episodes]

    def _mask_space(self) -> spaces.Space[Array]:
        size, shape = self.spec.obs.mask_size, self.table[MASK].shape[1:]
        choices = self.spec.action.choices
        is_by_entry = shape == (len(choices), choices[0]) and len(set(choices)) == 1
        return spaces.MultiBinary(shape if is_by_entry else size)

    def _per_step(self, name: str, space: spaces.Space[Array]) -> Array | None:
        if name not in self.table:
            return None
        values = checked(self.table[name], space, self.table.key(name))
        self.table.require_rows(name, self.ends.steps)
        return values

    def _observations(self) -> tuple[Columns, Columns]:
        """Those before each step, and those after each episode's last."""
        observations, lasts = {}, {}
        for name in self.series:
            for column in self.table.among(name, f"next_{name}"):
                self.table.columns[column] = self._in_own_units(column, name)
            observations[name], last = self._split(name)
            if last is not None:
                lasts[name] = last
        if lasts.keys() - {MASK}:
            for name in observations.keys() - lasts.keys() - {MASK}:
                if name != f"{SEEN}/desired_goal":
                    raise InputError(
                        f"`next_{name}` is missing; expected it, as for the other entries"
                    )
                lasts[name] = observations[name][self.ends.stops - 1]
        return observations, lasts

    def _split(self, name: str) -> tuple[Array, Array | None]:
        """Each episode's last row is among the next ones, or is an extra row, or is unknown."""
        table, ends = self.table, self.ends
        rows, following = table[name], f"next_{name}"
        last = None
        if following not in table and len(rows) == ends.steps + len(ends.stops):
            extra = ends.stops + np.arange(len(ends.stops))
            rows, last = np.delete(rows, extra, 0), rows[extra]
        else:
            for column in table.among(name, following):
                table.require_rows(column, ends.steps)
            if following in table:
                last = table.columns.pop(following)[ends.stops - 1]
        del table.columns[name]  # a large file is never held twice
        return rows, last

    def _in_own_units(self, column: str, name: str) -> Array:
        values, space, key = self.table[column], self.series[name], self.table.key(column)
        if name == MASK:
            return values.reshape(len(values), -1)
        if not isinstance(space, spaces.Box):
            return values
        if name.removeprefix(SEEN).removeprefix("/") in self.spec.obs.images:
            if checks.may_be_scaled_down(values, space):
                has_fractions = any((frame % 1).any() for frame in values)
                if has_fractions or self._seen_live(name, 0).max() > 1:
                    values = np.array([np.uint8((BRIGHTEST * frame).round()) for frame in values])
            checks.check_frames(values, space, self.spec.pixels, key)
        else:
            self._require_units(values, name, key)
        return values

    def _require_units(self, values: Array, name: str, key: str) -> None:
        space = self.series[name]
        if not isinstance(space, spaces.Box) or (self.task and not self.task.is_simulated):
            return
        if (distance := checks.furthest(values, space)) > checks.FAR * self.tolerated.get(name, 1):
            # Some tasks pay no heed to their own bounds.
            row = checks.distances(values, space).reshape(len(values), -1).max(1).argmax()
            episode = self.ends.stops.searchsorted(row * self.ends.steps // len(values), "right")
            self.tolerated[name] = live = checks.furthest(
                self._seen_live(name, int(episode)), space
            )
            if live * checks.FAR < distance:
                raise InputError(f"{key} {checks.span(values)}; expected the units of {space}")

    def _seen_live(self, name: str, episode: int) -> Array:
        shape = self.series[name].shape or ()
        if self.task is None or not self.task.is_simulated:
            return np.zeros((1, *shape))
        steps = int(self.ends.lengths[episode]) if self.ends.has_order else self.task.horizon or 1
        return trial.extremes(self.task, name, self._actions_of(episode), steps).reshape(2, *shape)

    def _actions_of(self, episode: int) -> Array | None:
        stop, length = self.ends.stops[episode], self.ends.lengths[episode]
        if self.actions is None:
            return None
        return flat_actions(self.actions[stop - length : stop], self.spec.action)

    def _successes(self) -> Array:
        """By the task's own rule: at an episode's last step, or at any."""
        if "successes" not in self.table:
            raise InputError("`successes` is missing; expected it for successes_only")
        ends, key = self.ends, self.table.key("successes")
        flags = self.table["successes"]
        if len(flags) == len(ends.stops) != ends.steps:
            return checked(flags, FLAG, key)
        flags, last = self._split("successes")
        if last is not None:  # infos, which begin with that of the reset
            flags = np.roll(flags, -1, 0)
            flags[ends.stops - 1] = last
        if self.task is not None and self.task.settings.success == "any":
            return np.add.reduceat(checked(flags, FLAG, key), ends.stops - ends.lengths)
        return checked(flags[ends.stops - 1], FLAG, key)
