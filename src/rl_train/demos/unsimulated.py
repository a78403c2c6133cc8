"""`env=none`: a task that is known only from its dataset."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import BRIGHTEST, Pixels
from rl_train.core.protocols import Array
from rl_train.core.spec import Spec
from rl_train.demos.checks import require_numbers
from rl_train.demos.config import DemosConfig
from rl_train.demos.entries import ACTION, UNNAMED, Entry, Matches, joined, listed, named, stated
from rl_train.demos.flat_entries import FlatEntries
from rl_train.demos.opening import minari_folder, open_arrays, open_source
from rl_train.demos.reading import naming
from rl_train.demos.sizes import Footprint, require_fit
from rl_train.envs.config import EnvConfig, Knowledge
from rl_train.envs.make import NO_SIMULATOR
from rl_train.envs.task import Task

MAX_CHOICES = 32  # whole numbers of a wider range are amounts, such as a servo's ticks
Keys = Collection[str] | None


class Unsimulated(Task):
    is_simulated = False
    goals, irreproducibility, has_cost, offers_masks = None, None, False, False

    def __init__(self, settings: EnvConfig, spec: Spec, is_resumed: bool = False) -> None:
        self.settings, self.spec, self.is_resumed = settings, spec, is_resumed
        self.knowledge: Knowledge = settings.knowledge
        self.horizon = settings.max_episode_steps

    @property
    def spare(self) -> Any:  # type: ignore[override]
        raise InputError(NO_SIMULATOR)

    def missing_info(self) -> None:
        return None

    def close(self) -> None:
        pass


def keys_read(algo: Mapping[str, Any]) -> list[str] | None:
    """The entries that an algorithm's networks read, by its settings. None: all."""
    networks = [algo[name] for name in ("actor", "critic") if isinstance(algo.get(name), Mapping)]
    chosen = [network.get("keys") for network in networks]
    if not chosen or not all(isinstance(keys, list) for keys in chosen):
        return None
    return [str(key) for keys in chosen for key in keys]


def spec_of_data(
    path: Path | None, settings: EnvConfig, keys: Keys, selection: DemosConfig | None
) -> Spec:
    """Without `selection` it is a quick look, at the first episode's actions and with no limit."""
    if path is None:
        raise InputError("env=none takes its spaces from a dataset, so it needs demos=PATH.")
    given, chosen = stated(settings.demo_keys), selection or DemosConfig(max_episodes=1)
    with naming(path):
        if (source := open_source(path)) is not None:
            space = _observations(source.columns, source.observed, given, keys)
            if not (columns := source.action_columns(given)):
                raise source.no_actions()
            numbers, _ = source.choose(chosen, settings.success)
            if selection is not None:
                sized = spaces.Box(0, 1, (joined(columns, source.columns).size,))
                spec = Spec(space, sized, settings.pixels, history=settings.history)
                require_fit(source.lengths[numbers], spec, Footprint(spec.obs.stack))
            action = _actions(source.vectors(columns, numbers))
        elif (folder := minari_folder(path)) and not given:
            from rl_train.demos.minari_folder import minari_spaces

            space, action = minari_spaces(folder)
            if keys is not None and isinstance(space, spaces.Dict):
                space = spaces.Dict(
                    {key: space[key] for key in space if key in keys} or space.spaces
                )
        else:
            with open_arrays(path, chosen) as stored:
                space, action = _spaces_of_arrays(FlatEntries(stored), given, keys)
        spec = Spec(space, action, settings.pixels, history=settings.history)
        if settings.pixels != Pixels() and not spec.obs.images:
            raise InputError(f"env.pixels needs a camera, and the observation is {space}")
    return spec


def _spaces_of_arrays(file: FlatEntries, given: Matches, keys: Keys) -> tuple[Any, Any]:
    columns = file.columns(given := file.by_entry_names(given))
    space = _observations(columns, file.observed, given, keys)
    if ACTION in given:
        parts = [file.keys[name] for name in named(given[ACTION], columns, "env.demo_keys")]
    elif (key := file.key("actions")) is None:
        raise InputError("`actions` is missing; env=none expects it")
    else:
        parts = [key]
    actions = np.atleast_1d(file.joined(parts))
    if not actions.size:
        raise InputError("`actions` is empty; expected at least one step")
    rows = actions.reshape(-1, int(np.prod(actions.shape[file.leading_axes :])))
    return space[UNNAMED] if list(space) == [UNNAMED] else space, _actions([rows])


def _observations(
    columns: Mapping[str, Entry], observed: list[str], given: Matches, keys: Keys
) -> spaces.Dict:
    """Those that `given` makes, else every vector and camera. A depth map is neither."""
    entries = {
        name.replace("/", "."): joined(named(parts, columns, "env.demo_keys"), columns)
        for name, parts in given.items()
        if name != ACTION
    }
    offered = entries or {name.replace("/", "."): columns[name] for name in observed}
    if unknown := [key for key in keys or () if key not in offered]:
        raise InputError(f"a network's keys name {unknown[0]}, and it has {listed(offered)}")
    if keys is not None:
        entries = {name: entry for name, entry in offered.items() if name in keys}
    entries = entries or {n: e for n, e in offered.items() if e.is_image or len(e.shape) < 3}
    if not entries:
        raise InputError(f"it has {listed(offered)}; expected vectors or cameras to observe")
    return spaces.Dict(
        {
            name: spaces.Box(0, BRIGHTEST, entry.shape, np.uint8)
            if entry.is_image
            else spaces.Box(-np.inf, np.inf, entry.shape or (1,))
            for name, entry in entries.items()
        }
    )


def _actions(pieces: Iterable[Array]) -> spaces.Space[Any]:
    extremes = []
    for rows in pieces:
        require_numbers(rows, "`actions`")
        # Padding may be NaN. Any other is refused as the steps are read.
        rows = np.where(np.isfinite(rows), rows, np.nan) if rows.dtype.kind == "f" else rows
        extremes += [np.fmin.reduce(rows), np.fmax.reduce(rows)]
    low, high = (np.nan_to_num(ufunc.reduce(extremes)) for ufunc in (np.fmin, np.fmax))
    start = np.minimum(low, 0).astype(int)
    if low.dtype.kind != "f" and (counts := high.astype(int) - start + 1).max() <= MAX_CHOICES:
        if len(counts) == 1:
            return spaces.Discrete(counts[0], start=start[0])
        return spaces.MultiDiscrete(counts, start=start)
    if 0.5 < max(-low.min(), high.max()) <= 1:  # already normalised, as most tasks' are
        return spaces.Box(-1, 1, low.shape)
    return spaces.Box(low.astype(np.float32), high.astype(np.float32))
