"""Reading YAML files, with errors that name the file and the line."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from rl_train.config.trees import flatten, nested
from rl_train.core.errors import InputError, describe

SUFFIXES = (".yaml", ".yml", ".YAML", ".YML")


def yaml_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in SUFFIXES and path.is_file())


def read_yaml(path: Path) -> Any:
    """Plain data, read as Hydra reads it: 1e-3 is a number, and a repeated key is an error."""
    from omegaconf import OmegaConf  # slow to import, and --help does without

    try:
        with path.open("rb") as file:
            return OmegaConf.to_container(OmegaConf.load(file))
    except yaml.MarkedYAMLError as error:
        line, text = error.problem_mark.line + 1 if error.problem_mark else 1, rough_text(path)
        hint = " Indent with spaces, not tabs." if "\t" in text else ""
        hint += " Replace its no-break spaces with plain ones." if "\xa0" in text else ""
        raise InputError(f"{path}, line {line}: {error.problem}.{hint}") from error
    except yaml.reader.ReaderError as error:
        line = path.read_bytes().count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from error
    except Exception as error:  # OmegaConf has no one type for content that it cannot hold
        raise InputError(f"{path} cannot be read as settings: {describe(error)[:100]}") from error


def rough_text(path: Path) -> str:
    """For the comments that parsing drops, never for values. Of UTF-16 it keeps the ASCII."""
    return path.read_bytes().decode("utf-8-sig", "ignore").replace("\0", "")


def as_sections(values: dict[str, Any], path: Path) -> Any:
    """What a file sets, by dotted or nested keys, as one tree."""
    for key, uses in Counter(key for key, _ in flatten(values)).items():
        if uses > 1:
            raise InputError(f"{path} sets {key} twice.")
    return nested(values)


def locate(path: Path, key: str) -> str:
    """'file, line n: ' if the file has the dotted `key`; else ''."""
    line = line_of(path, key)
    return f"{path}, line {line}: " if line else ""


def line_of(path: Path, key: str, item: int | None = None) -> int | None:
    """Of the dotted `key`, in the file or in that item of its list."""
    node = _composed(path.read_bytes())
    lines = dict(_keys(node if item is None else node.value[item], ""))
    # A file's keys may be relative to its package, and a preset's are under `set`.
    matches = [written for written in lines if f".{key}".endswith(written)]
    matches = matches or [written for written in lines if written.endswith(f".{key}")]
    return lines[max(matches, key=len)] if matches else None


@lru_cache
def _composed(content: bytes) -> Any:
    return yaml.compose(content, yaml.SafeLoader)


def _keys(node: yaml.Node | None, prefix: str) -> Iterator[tuple[str, int]]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _keys(item, prefix)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _keys(value, f"{prefix}.{key.value}")
            yield f"{prefix}.{key.value}", key.start_mark.line + 1
