"""From `[episodes, steps, ...]` or `[steps, envs, ...]` to steps end to end, without padding.

A lane is one row of the first layout, or one column of the second.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.demos.checks import require_numbers
from rl_train.demos.table import END_FLAGS, EPISODE_MARKS, STEP_MARKS, Table
from rl_train.envs.contract import long_axes

SAMPLED_SIDE = 32


def lay_end_to_end(table: Table, limit: int | None) -> Array:
    """Rewrites the table's columns. Returns the steps at which its lanes stop."""
    for name, values in table.columns.items():
        require_numbers(values, table.key(name))
        if not values.size and name not in EPISODE_MARKS:
            raise InputError(f"{table.key(name)} is empty; expected at least one step")
        table.columns[name] = np.atleast_1d(values)
    first, space = next(iter(table.spaces.items()))
    shape, own, stops = table[first].shape, space.shape or (), np.zeros(0, int)
    if len(shape) >= 2 + len(own) and shape[1] > 1 and long_axes(shape[2:]) == long_axes(own):
        stops = _join_lanes(table, limit)
    if len({len(values) for values in table.columns.values()}) > 1 or table.among(*EPISODE_MARKS):
        return stops
    lane = {name: values[None] for name, values in table.columns.items()}
    if not len(stops):
        stops = np.array([_filled(lane)[0] or shape[0]])
    resets = _reset_steps(table, _flags(lane)[0, : stops[-1]], stops, limit)
    kept = np.delete(np.arange(stops[-1]), resets) if len(resets) else slice(stops[-1])
    table.columns = {name: values[kept] for name, values in table.columns.items()}
    return np.asarray(stops - resets.searchsorted(stops))


def _reset_steps(table: Table, flags: Array, lane_stops: Array, limit: int | None) -> Array:
    """After an end, Gymnasium's vector environments spend a step on the reset, and pay it 0.

    Such steps show in that a lane's first episode differs from its later ones.
    """
    lane_starts = np.append(0, lane_stops[:-1])
    resets = np.setdiff1d(np.flatnonzero(flags[:-1]) + 1, lane_starts)
    if len(resets) < 2 or flags[resets].any():
        return resets[:0]
    starts = np.union1d(lane_starts, resets)
    lengths, is_later = np.diff(starts, append=len(flags)), np.isin(starts, resets)
    is_shown = lengths[~is_later].max() <= lengths[is_later].max() - 1 == limit
    if "rewards" in table:
        rewards = table["rewards"]
        is_shown = not rewards[resets].any() and (is_shown or np.delete(rewards, resets, 0).all())
    for name in table.spaces:
        if f"next_{name}" in table:
            is_shown &= np.array_equal(table[name][resets], table[f"next_{name}"][resets - 1])
    return resets if is_shown else resets[:0]


def _join_lanes(table: Table, limit: int | None) -> Array:
    for name, space in table.spaces.items():
        for column in table.among(name, f"next_{name}"):
            values, own = table[column], space.shape or ()
            if values.ndim < 2 or long_axes(values.shape[2:]) != long_axes(own):
                raise InputError(
                    f"{table.key(column)} has shape {values.shape}; expected two leading axes, "
                    f"and then {own}"
                )
            table.columns[column] = values.reshape(*values.shape[:2], *own)
    grids = {name: values for name, values in table.columns.items() if values.ndim > 1}
    shape = np.min([values.shape[:2] for values in grids.values()], 0)
    longer = np.zeros(2, bool)
    for name, values in list(grids.items()):
        extra = values.shape[:2] - shape
        may_have_last = name in (*table.spaces, "action_masks") and f"next_{name}" not in table
        if extra.sum() > may_have_last:
            raise InputError(
                f"{table.key(name)} has shape {values.shape}; expected it to begin with "
                f"{tuple(shape.tolist())}, as the others do"
            )
        if extra.any():
            grids[name], grids[f"next_{name}"] = (
                values[: shape[0], : shape[1]],
                values[extra[0] :, extra[1] :],
            )
            table.spelt[f"next_{name}"], longer = table.spelt[name], longer | (extra > 0)
    one_a_lane = [name for name in table.columns if name not in grids]
    counted = [len(table[name]) == shape[::-1] for name in one_a_lane]
    ways = [{name: values.swapaxes(0, 1) for name, values in grids.items()}, grids]
    for signs in chain([longer], counted, _signs_of_time(table, ways, limit)):
        if signs[0] != signs[1]:
            grids = ways[bool(signs[1])]
            break
    else:
        first = next(iter(table.spaces))
        raise InputError(
            f"{table.key(first)} has shape {table[first].shape}, and nothing shows which of its "
            "first two axes is time; expected `next_observations`, or steps end to end"
        )
    if not (lengths := _lengths(table, grids)).any():
        raise InputError("all of its rows are blank; expected at least one step")
    kept = np.arange(_flags(grids).shape[1]) < lengths[:, None]
    table.columns |= {name: values[kept] for name, values in grids.items()}
    if one_a_lane or not table.among(*END_FLAGS, *STEP_MARKS):
        table.columns["episode_lengths"] = lengths
    return np.cumsum(lengths[lengths > 0])


def _signs_of_time(
    table: Table, ways: list[dict[str, Array]], limit: int | None
) -> Iterator[list[bool]]:
    """For each way round, whether time runs along its lanes. The surest signs come first."""
    flags = [_flags(way) for way in ways]
    yield [len(lanes) == 1 for lanes in flags]
    if paired := [name for name in table.spaces if f"next_{name}" in ways[0]]:
        shares = [_continuing_share(way, paired) for way in ways]
        yield [shares[0] > shares[1] + 0.25, shares[1] > shares[0] + 0.25]
    if "episode_starts" in table:
        yield [bool(way["episode_starts"][:, 0].all()) for way in ways]
    if "episode_ids" in table:
        changes = [np.count_nonzero(np.diff(way["episode_ids"], axis=1)) for way in ways]
        yield [bool(count < max(changes)) for count in changes]
    if flags[0].any():
        yield [bool((lanes == lanes[0]).all()) for lanes in flags]  # all end together
        yield [_is_padded(way) for way in ways]
        yield [_longest_episode(lanes) == limit for lanes in flags]
        jumps = np.array([_mean_jumps(way, list(table.spaces)) for way in ways])
        if (moving := jumps[:, jumps.any(0)]).size:  # neighbours in time are the more alike
            yield list((moving / moving.sum(0)).mean(1) < 0.4)
    else:
        yield [lanes.shape[1] == limit for lanes in flags]
    if not table.among(*END_FLAGS, *STEP_MARKS):
        yield [False, True]  # only a lane that is one episode needs no flags


def _lengths(table: Table, grids: dict[str, Array]) -> Array:
    flags = _flags(grids)
    if "episode_lengths" in table:
        given = table["episode_lengths"]
        if given.shape != flags.shape[:1] or not np.isin(given, range(flags.shape[1] + 1)).all():
            raise InputError(
                f"{table.key('episode_lengths')} does not fit {len(flags)} episodes of up to "
                f"{flags.shape[1]} steps"
            )
        return given.astype(int)
    if _is_padded(grids):
        return np.where(flags.any(1), flags.argmax(1) + 1, _filled(grids))
    return _filled(grids)


def _flags(grids: dict[str, Array]) -> Array:
    found = np.zeros(next(iter(grids.values())).shape[:2], bool)
    for name in grids.keys() & END_FLAGS:
        found |= ~_everywhere(grids[name] != 1)
    return found


def _is_padded(grids: dict[str, Array]) -> bool:
    """Whether all that follows a lane's first end repeats that step, or is blank or a filler."""
    over = np.logical_or.accumulate(_flags(grids), 1)[:, :-1]
    shortest = over.sum(1).argmax()
    for name, values in grids.items():
        if not name.startswith(("observations", "actions")):
            continue
        later = values[:, 1:]
        idle = _everywhere(later == values[:, :-1]) | _blank(later)
        if over[shortest].sum() > 1:
            idle |= _everywhere(later == values[shortest, -1])
        if "actions" in grids:  # the episode's last observation may lead the padding
            idle |= np.diff(over, axis=1, prepend=False) & _blank(grids["actions"][:, 1:])
        if (over & ~idle).any():
            return False
    return True


def _filled(grids: dict[str, Array]) -> Array:
    """Each lane's length, without the rows at its end that were never written."""
    used = ~np.logical_and.reduce([_blank(values) for values in grids.values()])
    return np.where(used.any(1), used.shape[1] - used[:, ::-1].argmax(1), 0)


def _continuing_share(grids: dict[str, Array], names: list[str]) -> float:
    pairs = [(grids[name][:, 1:], grids[f"next_{name}"][:, :-1]) for name in names]
    continues = np.logical_and.reduce([_everywhere(later == told) for later, told in pairs])
    used = ~np.logical_and.reduce([_blank(later) for later, _ in pairs])
    return float((continues & used).sum() / max(used.sum(), 1))


def _longest_episode(flags: Array) -> int:
    ends = flags | (np.arange(flags.shape[1]) == flags.shape[1] - 1)
    return int(np.diff(np.flatnonzero(ends), prepend=-1).max())


def _mean_jumps(grids: dict[str, Array], names: list[str]) -> Array:
    """Of each entry of the observation, from one row of a lane to the next."""
    corners = (grids[name][:SAMPLED_SIDE, :SAMPLED_SIDE].astype(np.float32) for name in names)
    return np.concatenate([np.abs(np.diff(c, axis=1)).mean((0, 1)).ravel() for c in corners])


def _blank(values: Array) -> Array:
    return _everywhere(values == 0) | _everywhere(np.isnan(values))


def _everywhere(holds: Array) -> Array:
    return np.asarray(holds.all(tuple(range(2, holds.ndim))))
