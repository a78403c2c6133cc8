"""The options on offer: the YAML files of conf/, and of the user's config folders."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries a copy of conf/; a checkout has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent.parent / "conf"


class Option(NamedTuple):
    name: str
    path: Path

    @property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig", errors="replace")

    @property
    def summary(self) -> str:
        """The file's first comment that is not a Hydra directive."""
        comment = re.search(r"^# *([^@ ].*)", self.text, re.MULTILINE)
        return comment[1].strip() if comment else ""

    @property
    def gymnasium_id(self) -> str | None:
        line = re.search(r"^ +id: *(\S+)", self.text, re.MULTILINE)
        return line[1] if line else None

    @property
    def is_shorthand(self) -> bool:
        """Whether it runs under another option's name."""
        return re.search(r"^  name:", self.text, re.MULTILINE) is not None


class Catalogue:
    def __init__(self, config_dirs: Sequence[Path] = ()) -> None:
        self.folders = [CONF, *config_dirs]

    def options(self, group: str) -> dict[str, Option]:
        """Files that start with an underscore are building blocks, not options."""
        paths = [path for folder in self.folders[::-1] for path in folder.glob(f"{group}/*.yaml")]
        return {
            path.stem: Option(path.stem, path)
            for path in sorted(paths, key=lambda path: path.stem.lower())
            if not path.stem.startswith("_")
        }

    def schema(self, group: str, name: str) -> str:
        """The settings class of a shipped option, found without the cost of composing it."""
        text = (CONF / group / f"{name}.yaml").read_text(encoding="utf-8")
        first_default = text.partition("defaults:\n  - ")[2].splitlines()[0]
        return first_default.partition(": ")[2] or self.schema(group, first_default)

    def find(self, group: str, spelling: str) -> str | None:
        """The option that `spelling` means: in any letter case, or a task by its Gymnasium id."""
        options = self.options(group)
        wanted = re.sub(r"^(rl_train|gymnasium_robotics):", "", spelling.lower())
        if spelling in options:
            return spelling
        by_name = (name for name in options if name.lower() == wanted)
        by_id = (name for name in options if (options[name].gymnasium_id or "").lower() == wanted)
        return next(by_name, None) or (next(by_id, None) if group == "env" else None)
