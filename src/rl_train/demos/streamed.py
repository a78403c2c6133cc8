"""A source's episodes, whose observations are read, resized and checked as they are needed."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import BRIGHTEST, Image, Pixels, SpacePath, images_in, parts_of
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Observations, Spec
from rl_train.demos.checks import checked
from rl_train.demos.config import DemosConfig
from rl_train.demos.entries import Matches, entries_of, entry_name, match_all
from rl_train.demos.episode import SEEN, leaves
from rl_train.demos.reading import Episodes
from rl_train.demos.sizes import Footprint, require_fit
from rl_train.demos.source import Source
from rl_train.demos.table import Table
from rl_train.envs.task import Task

log = logging.getLogger(__name__)


class Streamed(Episodes):
    """Its actions, rewards and flags get the checks of any file first. It can be read once."""

    def __init__(
        self,
        source: Source,
        spec: Spec,
        selection: DemosConfig,
        needs: set[str],
        task: Task | None,
        given: Matches,
        kept: Footprint,
    ) -> None:
        self.source, self.action_columns = source, source.action_columns(given)
        if "action" in needs and not self.action_columns:
            raise source.no_actions()
        self.matches = match_all(entries_of(spec.obs), source.columns, source.observed, given)
        self.numbers, validated = source.choose(
            selection, task.settings.success if task else "last"
        )
        require_fit(source.lengths[self.numbers], spec, kept)
        if caveat := source.caveat(self.numbers, set(chain(*self.matches.values()))):
            log.warning("%s", caveat)
        blank = Spec(spaces.Box(0, 1, (1,)), spec.action.space)
        super().__init__(self._outline(blank, needs), blank, DemosConfig(), needs, task)
        self.actions, self.table.columns, self.validated = None, {}, validated

        pixels = Pixels(stack=spec.obs.stack, channels="first")
        space = _resized(spec.obs.space, spec.obs)
        self.spec = Spec(space, spec.action.space, pixels, spec.masked, spec.history)
        self.series = leaves(self.spec.obs.space)
        self.has_last[:] = source.has_lasts and bool(needs & {"next_obs", "reward"})
        self.of_steps = {leaf: self._stream(leaf) for leaf in self.series}
        self.of_lasts = {leaf: self._stream(leaf, True) for leaf in self.series if self.has_last[0]}
        self.of_actions = source.vectors(self.action_columns, self.numbers)

    def load(self, places: Array, rows: Array) -> tuple[Columns, Columns, Array | None]:
        def take(episodes: Iterator[Array]) -> Array:
            return np.concatenate(list(islice(episodes, len(places))))

        observations = {leaf: take(stream) for leaf, stream in self.of_steps.items()}
        for leaf, values in observations.items():
            if leaf.removeprefix(SEEN).removeprefix("/") not in self.spec.obs.images:
                self._require_units(values, leaf, self._key(leaf))
        lasts = {leaf: take(stream) for leaf, stream in self.of_lasts.items()}
        return observations, lasts, take(self.of_actions) if self.action_columns else None

    def _outline(self, blank: Spec, needs: set[str]) -> Table:
        """The columns other than observations, for which a byte a step stands in."""
        lengths, roles = self.source.lengths[self.numbers], self.source.roles
        asked = ("rewards", "dones", "truncations") if "reward" in needs else ()
        columns = {role: [roles[role]] for role in asked if role in roles}
        columns |= {"actions": self.action_columns} if self.action_columns else {}
        stored = {role: partial(self._whole, names) for role, names in columns.items()}
        stored[SEEN] = partial(np.zeros, (lengths.sum(), 1), np.uint8)
        table = Table({**stored, "episode_lengths": lengths.copy}, blank, {"rewards"})
        table.spelt |= {role: ", ".join(names) for role, names in columns.items()}
        return table

    def _whole(self, columns: list[str]) -> Array:
        """Never held twice, as joining a list of episodes would have it."""
        episodes, lengths = self.source.vectors(columns, self.numbers), self.source.lengths
        whole, start = np.zeros(0), 0
        for rows in episodes:
            if not start:
                whole = np.empty((lengths[self.numbers].sum(), rows.shape[1]), rows.dtype)
            elif not np.can_cast(rows.dtype, whole.dtype):
                whole = whole.astype(np.result_type(rows, whole))
            whole[start : start + len(rows)] = rows
            start += len(rows)
        return whole

    def _key(self, leaf: str) -> str:
        return f"`{', '.join(self.matches[entry_name(leaf)])}`"

    def _stream(self, leaf: str, lasts: bool = False) -> Iterator[Array]:
        source, space, columns = self.source, self.series[leaf], self.matches[entry_name(leaf)]
        keys = (f"{self._key(leaf)} of {source.names[number]}" for number in self.numbers)
        if not source.columns[columns[0]].is_image:
            for key, rows in zip(keys, source.vectors(columns, self.numbers, lasts), strict=True):
                yield checked(rows.reshape(len(rows), *space.shape), space, key)
            return
        episodes = (source.read_lasts if lasts else source.read)(columns[0], self.numbers)
        for key, frames, length in zip(keys, episodes, self.lengths, strict=True):
            yield _frames(frames, 1 if lasts else length, space.shape, key)


def _frames(raw: Iterable[Array], count: int, shape: tuple[int, ...], key: str) -> Array:
    frames = []
    for frame in raw:
        if (resize := _resizing(frame.shape, shape)).shape != shape:
            raise InputError(f"{key} has frames of {frame.shape}; expected {shape[0]} channels")
        frames.append(resize(frame).astype(np.uint8).reshape(shape))
    if len(frames) != count:
        raise InputError(f"{key} has {len(frames)} frames; expected {count}, one a step")
    return np.stack(frames)


@cache
def _resizing(raw: tuple[int, ...], shape: tuple[int, ...]) -> Image:
    """The same as a policy applies to a live camera."""
    space = spaces.Box(0, BRIGHTEST, raw, np.uint8)
    pixels = Pixels.model_construct(size=shape[1:], grey=shape[0] == 1)
    return Image(space, pixels, next(images_in(space, pixels))[1])


def _resized(space: Any, obs: Observations, path: SpacePath = ()) -> Any:
    """`space`, with each image as the run keeps it. Its flat form is the same."""
    if parts := [(key, _resized(part, obs, (*path, key))) for key, part in parts_of(space)]:
        is_dict = isinstance(space, spaces.Dict)
        return spaces.Dict(parts) if is_dict else spaces.Tuple(part for _, part in parts)
    image = obs.images.get("/".join(map(str, path)))
    return space if image is None else spaces.Box(0, BRIGHTEST, image.shape, np.uint8)
