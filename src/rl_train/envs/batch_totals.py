"""`totals`, for all the episodes of a batched task at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rl_train.core.protocols import Array, Episode
from rl_train.envs.config import EnvConfig
from rl_train.envs.contract import FLOAT32_MAX, BrokenContract, success_in
from rl_train.envs.measures import is_chosen
from rl_train.envs.vector import FINAL_KEYS, info_of

COST, SUCCESS = "cost", "success"


class BatchTotals:
    def __init__(self, settings: EnvConfig) -> None:
        self.settings, count = settings, settings.num_envs
        self.returns, self.lengths = np.zeros(count), np.zeros(count, np.int64)
        # Each is a sum, and a count of the steps that had the entry.
        self.costs, self.successes = np.zeros((2, 2, count))
        self.logged = defaultdict[str, Array](lambda: np.zeros((2, count)))

    def add(self, reward: Array, infos: Mapping[str, Any], rows: Array) -> Array:
        """A step of those `rows`. Returns its costs."""
        self.returns += reward * rows
        self.lengths += rows
        settings, before = self.settings, self.costs[0].copy()
        named, patterns = {COST: self.costs}, tuple(settings.log_info)
        if settings.success == "any":
            usual = "is_success" if "is_success" in infos else SUCCESS
            named[settings.success_key or usual] = self.successes
        if not patterns:
            infos = {k: infos[k] for key in named for k in (key, f"_{key}") if k in infos}
        for name, value, present in _leaves(infos, rows):
            is_logged = bool(patterns) and is_chosen(name, patterns)
            if not (is_logged or name in named) or not present.any():
                continue
            if (numbers := _numbers(value, present)) is None:
                if name in named or name in patterns:
                    raise BrokenContract(f'info["{name}"]', value, "one finite number for each")
                continue
            if name in named:
                named[name] += numbers, present
            if is_logged:
                self.logged[name] += numbers, present
        return self.costs[0] - before

    def close(self, index: int, infos: Mapping[str, Any]) -> Episode:
        """Of an episode whose last step, with these `infos`, has been added."""
        (cost, costed), (successes, judged) = self.costs[:, index], self.successes[:, index]
        success = success_in(info_of(infos, index), True, self.settings.success_key)
        logged = {
            name: (float(sums[0, index]), int(sums[1, index]))
            for name, sums in self.logged.items()
            if sums[1, index]
        }
        episode = Episode(
            float(self.returns[index]),
            int(self.lengths[index]),
            bool(successes) if judged else success,
            float(cost) if costed else None,
            logged or None,
        )
        for totals in (
            self.returns,
            self.lengths,
            self.costs,
            self.successes,
            *self.logged.values(),
        ):
            totals[..., index] = 0
        return episode


def _leaves(
    infos: Mapping[str, Any], rows: Array, prefix: str = ""
) -> Iterator[tuple[str, Any, Array]]:
    """Each with the rows that have it, which `_key` tells."""
    for key, value in infos.items():
        if not key.startswith("_") and key not in (*FINAL_KEYS, "final_info"):
            present = rows & infos.get(f"_{key}", True)
            if isinstance(value, Mapping):
                yield from _leaves(value, present, f"{prefix}{key}/")
            else:
                yield prefix + key, value, present


def _numbers(value: Any, present: Array) -> Array | None:
    """One for each row, and 0 where it is not `present`."""
    try:
        numbers = np.where(present, np.asarray(value, float).ravel(), 0.0)
    except (TypeError, ValueError):
        return None
    return numbers if len(numbers) == len(present) and (abs(numbers) <= FLOAT32_MAX).all() else None
