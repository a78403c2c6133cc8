"""The options on offer: the YAML files of conf/, and of the user's config folders."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.config.yaml_files import read_yaml, rough_text, yaml_files

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries a copy of conf/; a checkout has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent.parent / "conf"


class Option(NamedTuple):
    name: str
    path: Path

    @property
    def summary(self) -> str:
        """The file's first comment that is not a Hydra directive."""
        lines = rough_text(self.path).splitlines()
        comments = (line.strip("# ") for line in lines if line.startswith("#"))
        return next((text for text in comments if text and not text.startswith("@")), "")

    @property
    def gymnasium_id(self) -> str | None:
        return self._states("id")

    @property
    def kwargs(self) -> dict[str, Any]:
        return dict(contents(self.path).get("env", {}).get("kwargs", {}))

    @property
    def is_shorthand(self) -> bool:
        """Whether it runs under another option's name."""
        return self._states("name") is not None

    def _states(self, key: str) -> str | None:
        content = contents(self.path)
        node = content.get(self.path.parent.name, content) if isinstance(content, dict) else None
        return str(node[key]) if isinstance(node, dict) and key in node else None


class Catalogue:
    def __init__(self, config_dirs: Sequence[Path] = ()) -> None:
        self.folders = [CONF, *config_dirs]

    def options(self, group: str) -> dict[str, Option]:
        """Files that start with an underscore are building blocks, not options."""
        paths = [path for folder in self.folders[::-1] for path in yaml_files(folder / group)[::-1]]
        return {
            path.stem: Option(path.stem, path)
            for path in sorted(paths, key=lambda path: path.stem.lower())
            if not path.stem.startswith("_")
        }

    def schema(self, group: str, name: str) -> str:
        """The settings class of a shipped option, found without the cost of composing it."""
        first = contents(CONF / group / f"{name}.yaml")["defaults"][0]
        return self.schema(group, first) if isinstance(first, str) else first[f"/schema@{group}"]

    def choices(self, group: str, name: str) -> dict[str, str]:
        """A shipped option, and the options of other groups that its files choose."""
        chosen: dict[str, str] = {}
        for entry in contents(CONF / group / f"{name}.yaml")["defaults"]:
            if isinstance(entry, dict):
                overrides = {k: v for k, v in entry.items() if k.startswith("override /")}
                chosen |= {k.removeprefix("override /"): v for k, v in overrides.items()}
            elif entry != "_self_":
                chosen |= self.choices(group, entry)
        return {**chosen, group: name}

    def find(self, group: str, spelling: str) -> str | None:
        """The option that `spelling` means: in any letter case, or a task by its Gymnasium id."""
        options = self.options(group)
        spelling = spelling.removesuffix(".yaml").removesuffix(".yml")
        if spelling in options:
            return spelling
        wanted = spelling.lower().removeprefix("rl_train:").removeprefix("gymnasium_robotics:")
        by_name = (name for name in options if name.lower() == wanted)
        by_id = (name for name in options if (options[name].gymnasium_id or "").lower() == wanted)
        return next(by_name, None) or (next(by_id, None) if group == "env" else None)


def default_choices() -> dict[str, str]:
    """Each group of which a run has exactly one option, with the option that it has by default."""
    entries = [entry for entry in contents(CONF / "config.yaml")["defaults"] if type(entry) is dict]
    return {group: name for entry in entries for group, name in entry.items() if "@" not in group}


def contents(path: Path) -> Any:
    """The parsed file. It is shared between callers, who must not change it."""
    status = path.stat()
    return _cached(path, status.st_mtime_ns, status.st_size)


@cache
def _cached(path: Path, _modified: int, _size: int) -> Any:
    return read_yaml(path)
