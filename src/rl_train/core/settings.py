"""The base of all settings: typed, range-checked, and importable without torch."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import get_annotations
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from rl_train.core.limits import Limit, Product
from rl_train.core.secrets import revealed

Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[Count, Limit(16_384)]
Widths = Annotated[list[Count], Limit(16_384)]
BatchSize = Annotated[Count, Limit(10**6)]
RoundSteps = Annotated[Count, Limit(10**7)]
Horizon = Annotated[Count, Limit(10_000)]
UpdateRatio = Annotated[Positive, Limit(10_000)]
# Saved as an absolute path, so that a run can be resumed from any folder. YAML may read a number.
UserPath = Annotated[
    Path, BeforeValidator(lambda p: str(p)), AfterValidator(lambda p: p.expanduser().resolve())
]

# For one decision. A policy file states a planner's sizes, and has no weights to back them.
MAX_PLANNED_STEPS = 10**7
# Our free-form settings. Files hold the first kind, so their references are read only at each use.
READ_AT_USE, READ_AT_ONCE = ("kwargs", "wrappers", "callbacks"), ("setup", "sbatch")


class Settings(BaseModel):
    """A field's docstring is its description. An override without one inherits it."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )
    products: ClassVar[Sequence[Product]] = ()  # added to those of its bases

    @field_validator("*")
    @classmethod
    def _read_references(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        waits = name in READ_AT_USE and _is_shipped(cls, name)
        return value if waits or not is_free_form(cls, name) else revealed(value)


def is_free_form(cls: type[Settings], name: str) -> bool:
    """Whether it may hold a secret. In a user's own class, any setting that takes any text may."""
    if _is_shipped(cls, name):
        return name in READ_AT_USE or name in READ_AT_ONCE
    return _takes_text(cls.model_fields[name].annotation)


def _takes_text(annotation: Any) -> bool:
    inner = get_args(annotation)[-1:] if get_origin(annotation) is dict else get_args(annotation)
    return annotation in (str, Any, dict, list) or any(map(_takes_text, inner))


@cache
def _is_shipped(cls: type[Settings], name: str) -> bool:
    ours = (base for base in cls.__mro__ if base.__module__.startswith("rl_train."))
    return any(name in get_annotations(base) for base in ours)


class Part(Settings):
    """The settings of one option of a config group: data, and the path of its builder.

    Parts never name each other. They state what they need and give, in the words of
    `core.traits`, and the wiring checks that before it builds anything.
    """

    # `build(config, run)`, or its import path, which keeps torch out of checking the settings.
    builder: ClassVar[str | Callable[..., None] | None] = None
    # For an algorithm: whose presets it gets. A subclass inherits them, unless it names another.
    family: ClassVar[str | None] = None

    name: str | None = None
    """The chosen option: its file's name, unless the file states another."""

    def needs(self) -> set[str]:
        return set()

    def gives(self) -> set[str]:
        return set()

    def excludes(self) -> set[str]:
        """Traits that no other part may give."""
        return set()

    def lagging_steps(self) -> int:
        """Steps in a round, if it may be collected with the weights of the round before. Else 0."""
        return 0

    def work_per_step(self) -> float:
        """Roughly, the multiply-adds of one network's forward passes for each environment step."""
        return 0.0

    def resolve(self, traits: set[str]) -> "Part":
        """The part that this one stands for in a run with these traits."""
        return self

    def attach(self, run: Any) -> None:
        """Builds the part into `run`, a `Wiring`."""
        if (builder := type(self).builder) is not None:
            (resolve_name(builder) if isinstance(builder, str) else builder)(self, run)
