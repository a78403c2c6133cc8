"""Upper limits on settings that multiply time or memory.

They are far above real use. Their job is to turn a slip, such as 1e9 for 1e3, into an error where
it would be a stall or a crash. Pydantic does not enforce them, so that stored runs keep theirs.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import BaseModel

MAX_LIST_LENGTH = 1_024  # such as the layers of a network
MAX_WEIGHTS, MAX_ACTIVATIONS = 5 * 10**8, 2 * 10**9


@dataclass(frozen=True)
class Limit:
    """In a field's `Annotated`, which an override inherits. For a list, of each entry."""

    most: int


class Product(NamedTuple):
    """In a class's `products`: settings that can be too much together."""

    counts: str
    limit: int
    factors: str  # dotted keys. One that the run does not have counts as 1
    measure: Callable[[Sequence[int]], int] = sum  # of a list
    unless: str = ""  # a setting that, where given, takes the first factor's place


def network_limits(hidden: str, copies: str, batch: str, unless: str = "") -> tuple[Product, ...]:
    return (
        Product("weights", MAX_WEIGHTS, f"{hidden} {copies}", _weights, unless),
        activations(f"{hidden} {copies} {batch}", unless),
    )


def activations(factors: str, unless: str = "") -> Product:
    return Product("activations in a batch", MAX_ACTIVATIONS, factors, sum, unless)


def limit_of(cls: type[BaseModel], name: str) -> int | None:
    fields = (b.model_fields.get(name) for b in cls.__mro__[:-2] if issubclass(b, BaseModel))
    notes = (note for field in fields if field for note in field.metadata)
    return next((note.most for note in notes if isinstance(note, Limit)), None)


def products_of(cls: type) -> list[Product]:
    return [product for base in reversed(cls.__mro__) for product in vars(base).get("products", ())]


def excesses(settings: BaseModel, prefix: str, run: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """For each limit that is passed, the key to blame and a message. `run` has all dotted keys."""
    for name, value in settings:
        key, entries = prefix + name, value if isinstance(value, list) else [value]
        if isinstance(value, BaseModel):
            yield from excesses(value, f"{key}.", run)
        elif value and (limit := limit_of(type(settings), name)):
            if len(entries) > MAX_LIST_LENGTH:
                yield key, f"{key} has {len(entries):,} entries. The limit is {MAX_LIST_LENGTH:,}."
            elif max(entries) > limit:
                yield key, f"{key}={value} is over the limit of {limit:,}."
    for counts, limit, factors, measure, unless in products_of(type(settings)):
        keys = [key for key in factors.split() if run.get(key)]
        amounts = [measure(v) if isinstance(v := run[key], list | tuple) else v for key in keys]
        # Without its first factor, the run does not have the thing that is counted.
        applies = factors.split()[0] in keys and run.get(unless) is None
        if applies and (total := math.prod(amounts)) > limit:
            given = " and ".join(f"{k}={run[k]}" for k in dict.fromkeys(keys) if run[k] != 1)
            yield keys[0], f"{given}: that is {int(total):,} {counts}. The limit is {limit:,}."


def _weights(widths: Sequence[int]) -> int:
    return sum(inputs * outputs for inputs, outputs in pairwise([1, *widths]))
