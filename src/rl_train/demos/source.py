"""A dataset that states its episodes and columns, so that only those in use need be read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array
from rl_train.demos.checks import FLAG, checked
from rl_train.demos.config import DemosConfig
from rl_train.demos.entries import ACTION, Entry, Matches, listed, named

VALIDATION = "valid"


class Source:
    """Episodes are numbered from 0, whatever the dataset calls them."""

    columns: dict[str, Entry]
    observed: list[str]  # the columns that are observations
    roles: dict[str, str]  # the others, by our names for them, such as `rewards`
    names: list[str]  # of each episode
    lengths: Array
    subsets: dict[str, list[int]]
    has_lasts = False

    def read(self, column: str, numbers: Array) -> Iterator[Iterable[Array]]:
        """The rows of each of these episodes. A camera's are decoded as they are taken."""
        raise NotImplementedError

    def read_lasts(self, column: str, numbers: Array) -> Iterator[Iterable[Array]]:
        """As `read`, of one row: the observation after the episode's last step."""
        raise NotImplementedError

    def caveat(self, numbers: Array, columns: set[str]) -> str | None:
        """A warning about learning from these episodes and columns."""
        return None

    def vectors(self, columns: list[str], numbers: Array, lasts: bool = False) -> Iterator[Array]:
        """`[steps, size]` for each episode, with the columns side by side."""
        read = self.read_lasts if lasts else self.read
        for number, *parts in zip(numbers, *(read(one, numbers) for one in columns), strict=True):
            rows, arrays = 1 if lasts else self.lengths[number], list(map(np.asarray, parts))
            for column, values in zip(columns, arrays, strict=True):
                if values.shape[:1] != (rows,) or values.size != rows * self.columns[column].size:
                    raise InputError(
                        f"`{column}` of {self.names[number]} has shape {values.shape}; expected "
                        f"{rows} rows of {self.columns[column]}"
                    )
            yield np.hstack([values.reshape(rows, -1) for values in arrays])

    def action_columns(self, given: Matches) -> list[str]:
        if ACTION in given:
            return named(given[ACTION], self.columns, "env.demo_keys")
        return [self.roles["actions"]] if "actions" in self.roles else []

    def no_actions(self) -> InputError:
        return InputError(
            f"it has no column of actions, only {listed(self.columns)}. Name it, or its parts, "
            f"with +env.demo_keys.{ACTION}=[NAME,...]"
        )

    def choose(self, selection: DemosConfig, success: str) -> tuple[Array, int]:
        """The episodes to use, and how many at their end the dataset marks for validation."""
        numbers = np.flatnonzero(self.lengths)
        if selection.subset is not None:
            if selection.subset not in self.subsets:
                has = ", ".join(map(repr, self.subsets)) or "none"
                raise InputError(f"it has no subset {selection.subset!r}. It has {has}")
            numbers = np.intersect1d(numbers, self.subsets[selection.subset]).astype(int)
        if selection.successes_only:
            if (column := self.roles.get("successes")) is None:
                raise InputError("it marks no successes; expected them for successes_only")
            flags = (checked(v, FLAG, f"`{column}`") for v in self.vectors([column], numbers))
            numbers = numbers[[bool(f.any() if success == "any" else f[-1]) for f in flags]]
        if not len(numbers := numbers[: selection.max_episodes]):
            raise InputError("no steps are left to learn from")
        is_valid = np.isin(numbers, self.subsets.get(VALIDATION, []))
        return numbers[is_valid.argsort(stable=True)], int(is_valid.sum()) % len(numbers)


@contextmanager
def undamaged(what: str) -> Iterator[None]:
    """Each library has errors of its own for a file that it cannot read."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = describe(error).splitlines()[0]
        raise InputError(f"{what} is truncated or damaged ({reason})") from error
