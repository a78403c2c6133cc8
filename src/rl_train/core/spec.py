"""A task's spaces, and the flat arrays that stand for their members inside a run."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.images import Image, PinnedPixels, Pixels, SpacePath, images_in, parts_of
from rl_train.core.protocols import Array
from rl_train.core.spaces import MAX_SPACE_SIZE, space_from_json, space_to_json

GOAL_KEYS = ("achieved_goal", "desired_goal")
MASK_KEY = "action_mask"
PRIVILEGED_KEYS = ("critic", "privileged_state")
WHOLE = ""  # the key of an observation that is no Dict
Masked = bool | Literal["observation"]  # True: a mask comes beside the observation


class History(NamedTuple):
    """How many observations a policy sees, and of which of a Dict's entries."""

    length: int = 1
    keys: Collection[str] | Literal["all"] | None = None  # None: all but the privileged

    def covers(self, key: str, offered: Collection[str]) -> bool:
        if self.keys is None:
            return key not in PRIVILEGED_KEYS or set(offered) <= set(PRIVILEGED_KEYS)
        return self.keys == "all" or key in self.keys or key == WHOLE


NO_HISTORY = History()


class Observations:
    """Observations are flat float32 vectors, discrete parts one-hot.

    Images come first: `stack` blocks of `frame_size` numbers, oldest first, each with a frame of
    every image. The other entries follow, and then `older` values of those that are `remembered`,
    oldest first. On a goal task the achieved and the desired goal come last, in that order.
    Only an action mask follows them, with a 1 for each allowed choice.

    Its parts are a Dict's entries. A Dict or Tuple that holds an image is split further.
    """

    def __init__(
        self,
        space: spaces.Space[Any],
        pixels: Pixels | None = None,
        mask_size: int = 0,
        observes_mask: bool = False,
        history: History = NO_HISTORY,
    ) -> None:
        self.space, pixels = space, pixels or Pixels()
        self.settings, self.history = pixels, history
        found = _images(space, pixels)
        split = {"/".join(map(str, path)): (path, part) for path, part in _split(space, found)}
        self.paths = {key: path for key, (path, _) in split.items()}
        self.parts = parts = {key: part for key, (_, part) in split.items()}
        self.images = {
            key: Image(parts[key], pixels, found[path])  # type: ignore[arg-type]
            for key, path in sorted(self.paths.items())
            if path in found
        }
        self.stack = max(pixels.stack, history.length) if self.images else 1
        self.frame_size = sum(image.size for image in self.images.values())
        self.pixels = self.stack * self.frame_size

        self.keys: dict[str, slice] = {}  # of an image, its newest frame
        self._pieces: list[tuple[SpacePath, slice, Callable[[Any], Any]]] = []
        start = self.pixels - self.frame_size
        goals = [key for key in GOAL_KEYS if key in parts and key not in self.images]
        others = sorted(parts.keys() - self.images.keys() - {*goals})
        start = self._place([*sorted(self.images), *others], start)
        self._entry_of = tops = {key: str((*path, WHOLE)[0]) for key, path in self.paths.items()}
        self.remembered = [
            key
            for key in others
            if history.length > 1 and key != MASK_KEY and history.covers(tops[key], tops.values())
        ]
        self.newest = np.array(self._columns(self.remembered), np.int64)
        self.older = slice(start, start + (history.length - 1) * len(self.newest))
        start = self._place(goals, self.older.stop)
        self.size, self.mask_size = start + mask_size, mask_size
        self.mask = slice(start, self.size)
        self.observed_mask = self._mask_entry() if observes_mask else None
        if self.size > MAX_SPACE_SIZE:
            raise InputError(
                f"An observation of {self.size} numbers is over the limit of {MAX_SPACE_SIZE}."
            )
        has_goals = all(key in self.keys for key in GOAL_KEYS)
        self.goal_space = parts["desired_goal"] if has_goals else None
        self.achieved, self.desired = (self.keys.get(key, slice(0, 0)) for key in GOAL_KEYS)

    def flatten(self, observation: Any, previous: Array | None = None) -> Array:
        """Always a copy: an environment may reuse its array. Older frames come from `previous`."""
        flat = np.empty(self.size, np.float32)
        for path, where, flatten in self._pieces:
            part = observation
            for key in path:
                part = part[key]
            flat[where] = flatten(part).reshape(where.stop - where.start)
        if self.mask_size:
            flat[self.mask] = 1 if self.observed_mask is None else flat[self.observed_mask]
        if self.has_history:
            self.remember(flat, flat if previous is None else previous, previous is None)
        return flat

    @property
    def has_history(self) -> bool:
        return self.stack > 1 or bool(self.remembered)

    def remember(self, flat: Array, previous: Array, first: Array | bool) -> None:
        """Fills in the older frames and entries, of one observation or of rows of them.

        Where `first`, they repeat the newest.
        """
        frame = slice(self.pixels - self.frame_size, self.pixels)
        for older, newest, size in (
            (slice(0, frame.start), frame, self.frame_size),
            (self.older, self.newest, len(self.newest)),
        ):
            if older.stop > older.start:
                kept = previous[..., older.start + size : older.stop], previous[..., newest]
                np.concatenate(kept, -1, out=flat[..., older])
                if np.any(first):
                    repeated = np.tile(flat[..., newest], (older.stop - older.start) // size)
                    np.copyto(flat[..., older], repeated, where=np.expand_dims(first, -1))

    def earlier(self, columns: Collection[int]) -> list[int]:
        """Where the older values of these columns are, oldest first."""
        places = {column: place for place, column in enumerate(self.newest.tolist())}
        starts = range(self.older.start, self.older.stop, len(places) or 1)
        return [start + places[one] for start in starts for one in columns if one in places]

    def only(self, keys: Collection[str] | None) -> "Observations":
        """Of just these entries of a Dict. None: all of them."""
        if keys is None:
            return self
        assert isinstance(self.space, spaces.Dict)
        space = spaces.Dict([(key, part) for key, part in self.space.items() if key in keys])
        masks = self.mask_size, self.observed_mask is not None
        return Observations(space, self.settings, *masks, self.stated_history())

    def stated_history(self) -> History:
        """With the names of its entries, so that it means the same for a part of the Dict."""
        names = sorted({self._entry_of[key] for key in self.remembered})
        return History(self.history.length, names)

    def allowed(self, obs: Any) -> Any:
        """The boolean action masks of an array or tensor of observations; None without masks."""
        # From the end, since a replay buffer may hold latents in place of the images.
        return obs[..., -self.mask_size :] > 0 if self.mask_size else None

    def native_goals(self, flat: Array) -> Array:
        """Rows of flat goals, in the shape and type that the task itself uses."""
        space = self.goal_space
        assert space is not None
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            return flat.reshape(len(flat), *space.shape).astype(space.dtype)
        return np.array([spaces.unflatten(space, row) for row in flat])

    def columns_of(self, part: "Observations") -> list[int]:
        """Where this flat observation holds each entry of one with fewer keys."""
        where, older = range(self.size), [n * self.frame_size for n in reversed(range(self.stack))]
        frames = [i - back for back in older for key in part.images for i in where[self.keys[key]]]
        others = self._columns([key for key in part.keys if key not in part.images])
        before, history = part.older.start - part.pixels, self._columns(part.remembered)
        others[before:before] = self.earlier(history)
        return [*frames, *others, *where[self.mask]]

    def _columns(self, keys: list[str]) -> list[int]:
        return [i for key in keys for i in range(self.keys[key].start, self.keys[key].stop)]

    def _place(self, keys: list[str], start: int) -> int:
        """Returns where the next entry would start."""
        for key in keys:
            image, part = self.images.get(key), self.parts[key]
            size = image.size if image else spaces.flatdim(part)
            self.keys[key] = slice(start, start := start + size)
            self._pieces.append((self.paths[key], self.keys[key], image or _flattener(part)))
        return start

    def _mask_entry(self) -> slice:
        """Where the flat observation has the mask; the newest, if the task stacks observations."""
        part, where = self.parts[MASK_KEY], self.keys[MASK_KEY]
        step = 2 if isinstance(part, spaces.MultiDiscrete) else 1  # each is one-hot, of 0 and 1
        is_stacked = isinstance(part, spaces.Box) and np.prod(part.shape[1:]) == self.mask_size
        if where.stop - where.start != step * self.mask_size and not is_stacked:
            raise InputError(
                f"The observation's {MASK_KEY} is {part}, but a mask has {self.mask_size} values, "
                "one for each choice. If it is no mask, set env.action_masks=false."
            )
        return slice(where.stop - step * self.mask_size + step - 1, where.stop, step)


def _images(space: spaces.Space[Any], pixels: Pixels) -> dict[SpacePath, tuple[int, ...]]:
    found = dict(images_in(space, pixels))
    if isinstance(pixels, PinnedPixels):
        return {at: axes for at, axes in pixels.images if len(axes) == len(found.get(at, ()))}
    return {at: axes for at, axes in found.items() if not at or at[0] not in (*GOAL_KEYS, MASK_KEY)}


def _split(
    space: spaces.Space[Any], images: Collection[SpacePath], path: SpacePath = ()
) -> Iterator[tuple[SpacePath, spaces.Space[Any]]]:
    holds_image = any(image != path == image[: len(path)] for image in images)
    if holds_image or (isinstance(space, spaces.Dict) and not path):
        for key, part in parts_of(space):
            yield from _split(part, images, (*path, key))
    else:
        yield path, space


def _flattener(space: spaces.Space[Any]) -> Callable[[Any], Any]:
    return np.ravel if isinstance(space, spaces.Box) else partial(spaces.flatten, space)


class Actions:
    """Actions are flat vectors on one scale, whoever chose them.

    A Box becomes float32 with its bounds at -1 and 1 (an unbounded dimension is left as it is).
    Every other space becomes int64 choices counted from 0; `choices` has the number of each.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        self.continuous = isinstance(space, spaces.Box)
        self.bounded = True
        self.choices: list[int] = []
        match space:
            case spaces.Box() if np.issubdtype(space.dtype or float, np.floating):
                self.low, self.high = space.low.ravel(), space.high.ravel()
                finite = np.isfinite(self.low) & np.isfinite(self.high)
                low = np.where(finite, self.low, -1).astype(np.float64)
                high = np.where(finite, self.high, 1).astype(np.float64)
                self.centre, self.radius = (high + low) / 2, (high - low) / 2
                self.bounded = bool(finite.all())
            case spaces.Discrete():
                self.choices, self.start = [int(space.n)], np.array([space.start])
            case spaces.MultiDiscrete():
                self.choices, self.start = space.nvec.ravel().tolist(), space.start.ravel()
            case spaces.MultiBinary():
                self.choices, self.start = [2] * spaces.flatdim(space), np.zeros(1, np.int64)
            case _:
                raise InputError(
                    f"No method can model the action space {space}. Use a Box of floats, "
                    "Discrete, MultiDiscrete or MultiBinary."
                )
        self.size = len(self.centre) if self.continuous else len(self.choices)
        self.offsets = np.cumsum([0, *self.choices[:-1]]).tolist()  # of each entry in a mask

    def native(self, action: Array) -> Any:
        """A member of the space, or for rows of actions a batch of them."""
        space, action = self.space, np.asarray(action)
        shape = (*action.shape[:-1], *(space.shape or ()))
        if self.continuous:
            scaled = (self.centre + self.radius * action).astype(space.dtype)
            return np.minimum(np.maximum(scaled, self.low), self.high).reshape(shape)
        if isinstance(space, spaces.Discrete) and action.ndim == 1:
            return int(action[0] + self.start[0])
        return (action + self.start).astype(space.dtype).reshape(shape)

    @property
    def code_size(self) -> int:
        """Of an action as a network's input, where choices are one-hot."""
        return sum(self.choices) or self.size

    def random(self, rng: np.random.Generator, count: int) -> Array:
        if self.continuous:
            return rng.uniform(-1, 1, (count, self.size)).astype(np.float32)
        return rng.integers(self.choices, size=(count, self.size))

    def within(self, allowed: Array | None, action: Array, rng: np.random.Generator) -> Array:
        """Rows of actions, with each forbidden choice replaced by a uniform allowed one."""
        if allowed is None:
            return action
        scores = np.split(allowed + rng.random(allowed.shape), self.offsets[1:], -1)
        others = np.stack([entry.argmax(-1) for entry in scores], -1)
        return np.where(np.take_along_axis(allowed, action + self.offsets, -1), action, others)


class Spec:
    def __init__(
        self,
        observation: spaces.Space[Any],
        action: spaces.Space[Any],
        pixels: Pixels | None = None,
        masked: Masked = False,
        history: History = NO_HISTORY,
    ) -> None:
        if isinstance(observation, spaces.Dict):
            kept = [(key, part) for key, part in observation.items() if not _is_text(part)]
            observation = spaces.Dict(kept)
        self._json: dict[str, Any] = {
            "observation": space_to_json(observation),
            "action": space_to_json(action),
            "layout": 2,
        }
        self.pixels = pixels or Pixels()
        self.action = Actions(action)
        self.masked, mask_size = masked, sum(self.action.choices) if masked else 0
        observes_mask = masked == "observation"
        self.obs = Observations(observation, self.pixels, mask_size, observes_mask, history)
        self.history = self.obs.stated_history()
        if history.length > 1:
            self._json["history"] = self.history._asdict()
        if masked:
            self._json["masked"] = masked
        if self.obs.images or isinstance(self.pixels, PinnedPixels):
            self._json["pixels"] = self.pixels.model_dump(mode="json")

    def only(self, keys: Collection[str] | None) -> "Spec":
        seen = self.obs.only(keys).space
        return Spec(seen, self.action.space, self.pixels, self.masked, self.history)

    def to_json(self) -> dict[str, Any]:
        return self._json

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Spec":
        observation, action = (space_from_json(data[name]) for name in ("observation", "action"))
        given = data.get("pixels", {})
        pixels = (PinnedPixels if "images" in given else Pixels)(**given)
        history = History(**data.get("history", {}))
        return cls(observation, action, pixels, data.get("masked", False), history)


def _is_text(space: spaces.Space[Any]) -> bool:
    """No method reads text, such as Minigrid's mission, so a Dict's text entries are left out."""
    return isinstance(space, spaces.Text) or type(space).__name__ == "MissionSpace"
