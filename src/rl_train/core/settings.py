"""The base of all settings: typed, range-checked, and importable without torch."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Widths = list[Count]
# Saved as an absolute path, so that a run can be resumed from any folder. YAML may read a number.
UserPath = Annotated[
    Path, BeforeValidator(lambda p: str(p)), AfterValidator(lambda p: p.expanduser().resolve())
]

# For one decision. A policy file states a planner's sizes, and has no weights to back them.
MAX_PLANNED_STEPS = 10**7


class Settings(BaseModel):
    """A field's docstring is its description. An override without one inherits it."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )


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

    def resolve(self, traits: set[str]) -> "Part":
        """The part that this one stands for in a run with these traits."""
        return self

    def attach(self, run: Any) -> None:
        """Builds the part into `run`, a `Wiring`."""
        if (builder := type(self).builder) is not None:
            (resolve_name(builder) if isinstance(builder, str) else builder)(self, run)
