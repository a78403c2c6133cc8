"""The entries of a file of whole arrays, and their matching where names do not settle it."""

import math
from functools import cached_property, partial

import numpy as np

from rl_train.core.protocols import Array
from rl_train.core.spec import GOAL_KEYS, Spec
from rl_train.demos.entries import ACTION, Entry, Matches, entries_of, entry_name, match_all, named
from rl_train.demos.episode import SEEN, leaves
from rl_train.demos.table import END_FLAGS, Stored, our_name, our_names, outline


class FlatEntries:
    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        goals = {f"{SEEN}/{key}" for key in GOAL_KEYS}
        self.names = our_names(stored, goals)
        self.keys = {
            entry_name(name): key for key, name in self.names.items() if name.startswith(SEEN)
        }
        self.observed = list(self.keys)

    def key(self, role: str) -> str | None:
        return next((key for key, name in self.names.items() if name == role), None)

    @cached_property
    def leading_axes(self) -> int:
        """Two in a file of `[episodes, steps, ...]` or `[steps, envs, ...]`."""
        keys = filter(None, map(self.key, (*END_FLAGS, "rewards")))
        flags = [outline(self.stored[key]).shape for key in keys]
        if any(math.prod(shape[1:]) > 1 for shape in flags):
            return 2
        if not (self.observed and (key := self.key("actions"))):
            return 1
        acted, seen = (outline(self.stored[k]).shape for k in (key, self.keys[self.observed[0]]))
        if len(acted) == 2 and (flags or len(seen) != 3):  # else a grid of discrete actions
            return 1
        has_grids = min(len(acted), len(seen)) > 1 and acted[1] > 1
        return 2 if has_grids and seen[1] - acted[1] in (0, 1) else 1

    def by_entry_names(self, given: Matches) -> Matches:
        """`given` may also name the file's own keys."""
        short = {key: name for name, key in self.keys.items()}
        return {entry: [short.get(name, name) for name in names] for entry, names in given.items()}

    def columns(self, given: Matches) -> dict[str, Entry]:
        """The observed ones, and any others that `given` names."""
        asked = {name for names in given.values() for name in names}
        self.keys |= {key: key for key in asked & self.stored.keys() - {*self.keys}}
        leading = self.leading_axes
        outlines = {name: outline(self.stored[key]) for name, key in self.keys.items()}
        return {name: Entry.stored(o.shape[leading:], o.dtype) for name, o in outlines.items()}

    def joined(self, keys: list[str]) -> Array:
        arrays = [self.stored[key]() for key in keys]
        if len(arrays) == 1:
            return arrays[0]
        leading = self.leading_axes
        return np.concatenate([one.reshape(*one.shape[:leading], -1) for one in arrays], -1)


def matched(stored: Stored, spec: Spec, given: Matches) -> Stored:
    """`stored`, with a column under our name for each entry of the observation."""
    parts, file = leaves(spec.obs.space), FlatEntries(stored)
    known = {name: key for key, name in our_names(stored, set(parts)).items() if name in parts}
    if not given and (known.keys() == parts.keys() or not file.observed):
        return stored
    given = {entry_name(leaf): [key] for leaf, key in known.items()} | given
    given = file.by_entry_names(given)
    columns = file.columns(given)
    found = match_all(entries_of(spec.obs), columns, file.observed, given)
    made = {leaf: [file.keys[name] for name in found[entry_name(leaf)]] for leaf in parts}
    for leaf, keys in list(made.items()):
        twins = [file.key(f"next_{file.names[key]}") or f"next_{key}" for key in keys]
        made |= {f"next_{leaf}": twins} if stored.keys() >= set(twins) else {}
    if ACTION in given:
        made["actions"] = [
            file.keys[name] for name in named(given[ACTION], columns, "env.demo_keys")
        ]
    used = {key for keys in made.values() for key in keys}
    replaced = {*made, *(f"next_{leaf}" for leaf in parts)}
    rest = {k: v for k, v in stored.items() if k not in used and our_name(k) not in replaced}
    return rest | {name: partial(file.joined, keys) for name, keys in made.items()}
