"""A file's columns by our names for them. A reader only lists its columns; this chooses."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns
from rl_train.core.spec import Spec
from rl_train.demos.episode import leaves

_OBSERVATIONS = ("observations", "observation", "obs", "states", "state", "o")
# The first of each is ours.
SPELLINGS = (
    _OBSERVATIONS,
    (*(f"next_{name}" for name in _OBSERVATIONS), "new_obs", "obs2", "obs_next", "o2", "o_2"),
    ("actions", "action", "acts", "act", "acs", "u"),
    ("rewards", "reward", "rews", "rew"),
    ("terminations", "termination", "terminated", "terminateds", "terminals", "terminal"),
    ("truncations", "truncation", "truncated", "truncateds", "timeouts", "timeout", "time_outs"),
    ("dones", "done"),
    ("episode_starts", "episode_start"),
    ("episode_ids", "episode_id", "episode_index", "eps_id"),
    ("episode_lengths", "traj_lengths", "lengths"),
    ("episode_ends",),
    ("indices",),
    ("successes", "success", "is_success"),
    ("action_masks", "action_mask"),
    ("next_action_masks", "next_action_mask"),
)
OURS = {spelling: names[0] for names in SPELLINGS for spelling in names}
GOAL_SPELLINGS = {"ag": "achieved_goal", "g": "desired_goal", "goal": "desired_goal"}
IN_INFOS = ("successes", "action_masks")
END_FLAGS = ("terminations", "truncations", "dones")
STEP_MARKS = ("episode_starts", "episode_ids")
EPISODE_MARKS = ("episode_lengths", "episode_ends", "indices")
ON_REQUEST = {"rewards", "successes"}
Stored = Mapping[str, Callable[[], Array]]  # a file's columns, each read when it is called


@dataclass(frozen=True)
class Column:
    """One whose shape is known without reading it."""

    shape: tuple[int, ...]
    dtype: Any
    read: Callable[[], Array]

    def __call__(self) -> Array:
        return self.read()


def outline(load: Callable[[], Array]) -> Column | Array:
    """Something with the column's shape and type."""
    return load if isinstance(load, Column) else load()


class Table:
    """`requested` may hold `rewards` and `successes`."""

    def __init__(self, stored: Stored, spec: Spec, requested: set[str]) -> None:
        self.spaces = leaves(spec.obs.space)
        masks = ["action_masks"] * (spec.obs.mask_size > 0 and spec.obs.observed_mask is None)
        seen = [f"{prefix}{name}" for name in (*self.spaces, *masks) for prefix in ("", "next_")]
        wanted = {*seen, "actions", *END_FLAGS, *STEP_MARKS, *EPISODE_MARKS, *requested}
        names = our_names(stored, wanted)
        self.spelt: dict[str, str] = {}  # the file's own key for each
        for key in sorted(stored, key=_is_info):  # an info gives way to a column of its name
            if (name := names[key]) in self.spelt and not _is_info(key):
                raise InputError(f"it has both `{self.spelt[name]}` and `{key}`; expected one")
            if name in wanted:
                self.spelt.setdefault(name, key)
        self.columns: Columns = {name: stored[key]() for name, key in self.spelt.items()}
        rows = {self[name].shape[:1] for name in (*self.spaces, "actions") if name in self}
        others = [key for key, name in names.items() if name not in wanted | ON_REQUEST]
        self.unused = [key for key in others if _may_have_steps(stored[key], rows - {()})]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def key(self, name: str) -> str:
        return f"`{self.spelt.get(name, name)}`"

    def among(self, *names: str) -> list[str]:
        return [name for name in names if name in self]

    def require_rows(self, name: str, steps: int) -> None:
        if (rows := len(self[name])) != steps:
            raise InputError(f"{self.key(name)} has {rows} rows; expected {steps}, one a step")


def _may_have_steps(load: Callable[[], Array], rows: set[tuple[int, ...]]) -> bool:
    try:
        return outline(load).shape[:1] in rows
    except InputError:  # such as pickled infos, which are no reason to refuse the file
        return True


def our_names(stored: Stored, wanted: set[str]) -> dict[str, str]:
    names = {key: our_name(key) for key in stored}
    for key in stored:
        entry = _as_entry(key, wanted) or f"{names[key]}/observation"
        if entry in wanted and entry not in map(our_name, stored):
            names[key] = entry
    return names


def our_name(key: str) -> str:
    head, *rest = re.split(r"[/.]", key, maxsplit=1)
    if _is_info(key) and OURS.get(rest[0]) in IN_INFOS:
        return OURS[rest[0]]
    return "/".join([OURS[head.lower()], *rest]) if head.lower() in OURS else f"?{key}"


def _is_info(key: str) -> bool:
    return bool(re.match(r"infos?[/.]", key))


def _as_entry(key: str, wanted: set[str]) -> str | None:
    """An entry of a Dict observation may stand at the top level, as `desired_goal` often does."""
    prefix = "next_" * key.startswith("next_")
    stem = key.removeprefix(prefix)
    for entry in (stem, stem.removesuffix("s")):
        for name in (entry, GOAL_SPELLINGS.get(entry)):
            if (found := f"{prefix}observations/{name}") in wanted:
                return found
    return None
