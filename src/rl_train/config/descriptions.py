"""What each setting means, from the docstrings of the settings classes' fields."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from rl_train.core.limits import limit_of
from rl_train.core.settings import Settings


class Described(NamedTuple):
    description: str
    annotation: Any
    limit: int | None


def described_fields(cls: type[Settings], prefix: str = "") -> dict[str, Described]:
    """By dotted name, sections included. An override without a description has its base's."""
    found = {}
    for name, field in cls.model_fields.items():
        bases = (base.model_fields for base in cls.__mro__ if issubclass(base, Settings))
        texts = (fields[name].description for fields in bases if name in fields)
        text = " ".join(next(filter(None, texts), "").split())
        found[prefix + name] = Described(text, field.annotation, limit_of(cls, name))
        for part in _type_parts(field.annotation):
            if isinstance(part, type) and issubclass(part, Settings):
                found |= described_fields(part, f"{prefix}{name}.")
    return found


def _type_parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _type_parts(argument)
