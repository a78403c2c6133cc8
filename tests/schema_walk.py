"""Every setting that any shipped option has, found from the settings classes."""

from functools import cache
from typing import Annotated, Literal, NamedTuple, get_args, get_origin

from rl_train.config.catalogue import Catalogue, default_choices
from rl_train.config.descriptions import described_fields
from rl_train.config.run_config import RunConfig
from rl_train.config.sources import settings_class
from rl_train.core.settings import Settings


class Setting(NamedTuple):
    choice: str  # the override that brings it in
    key: str
    parts: list  # everything in its annotation: types, containers, constraints
    is_in_list: bool
    description: str = ""
    limit: int | None = None

    @property
    def types(self):
        return {part for part in self.parts if isinstance(part, type)}

    @property
    def is_list(self):
        return bool(self.types & {list, tuple})

    @property
    def has_own_bound(self):
        return any(hasattr(part, "le") or hasattr(part, "lt") for part in self.parts)

    def other_than(self, value):
        """Another value of its type; None if there is no telling."""
        words = [part for part in self.parts if isinstance(part, str) and part != value]
        if isinstance(value, bool):
            return not value
        if self.types & {dict, tuple}:
            return None
        if self.is_list:
            return [3] if int in self.types else None
        if self.types & {int, float}:
            return 0.125 if float in self.types else 3 + (value == 3)
        return words[0] if words else None


def _parts(annotation):
    origin = get_origin(annotation)
    if origin not in (Annotated, Literal):
        yield origin or annotation
    yield from getattr(annotation, "metadata", ())
    for argument in get_args(annotation):
        yield from _parts(argument)


def _walk(cls, choice, prefix, is_in_list=False):
    for name, field in cls.model_fields.items():
        parts = [*_parts(field.annotation), *field.metadata]
        sections = [part for part in parts if isinstance(part, type) and issubclass(part, Settings)]
        for section in sections:
            yield from _walk(section, choice, f"{prefix}{name}.", is_in_list or list in parts)
        if not sections:
            yield Setting(choice, prefix + name, parts, is_in_list)


def _described(cls, choice, prefix):
    fields = described_fields(cls, prefix)
    walked = _walk(cls, choice, prefix)
    return [
        one._replace(description=fields[one.key].description, limit=fields[one.key].limit)
        for one in walked
    ]


@cache
def every_setting():
    catalogue, found, seen = Catalogue(), _described(RunConfig, "", ""), set()
    for group in sorted(default_choices().keys() - {"recipe"}):
        for name in catalogue.options(group):
            if (group, schema := catalogue.schema(group, name)) not in seen:
                seen.add((group, schema))
                found += _described(settings_class(schema), f"{group}={name}", f"{group}.")
    return found
