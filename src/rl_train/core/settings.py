"""The base of all settings: typed, range-checked, and importable without torch."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

if TYPE_CHECKING:
    from rl_train.assembly import Assembly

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


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Part(Settings):
    """The settings of one option of a config group, and how it joins a run.

    Parts never name each other. They state what they need and give, in the words of
    `core.traits`, and the wiring checks that before it builds anything.
    """

    name: str | None = None  # the option's file name, unless the file sets another

    def needs(self) -> set[str]:
        return set()

    def gives(self) -> set[str]:
        return set()

    def excludes(self) -> set[str]:
        """Traits that no other part may give."""
        return set()

    def resolve(self, traits: set[str]) -> Part:
        """The part that this one stands for in a run with these traits."""
        return self

    def attach(self, run: Assembly) -> None:
        """Build the part and plug it in. Import torch here, not at the top of the module."""
