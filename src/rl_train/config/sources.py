"""Two Hydra config sources: one that reads files forgivingly, and one for what has no file."""

import importlib
import re
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from rl_train.config.catalogue import CONF, Catalogue
from rl_train.core.errors import InputError, describe, nearest
from rl_train.core.settings import Settings

TARGET = "_target_"
SCHEMA_GROUP = "schema"


def settings_class(path: str) -> type[Settings]:
    module, _, name = path.rpartition(".")
    try:
        cls = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"Cannot import the settings class {path}: {describe(error)}") from error
    if not (isinstance(cls, type) and issubclass(cls, Settings)):
        raise InputError(f"{path} is not a settings class.")
    return cls


def read_text(path: Path) -> str:
    """Windows editors add a byte-order mark, and some save UTF-16."""
    data = path.read_bytes()
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from error


def parse_yaml(text: str, path: Path) -> Any:
    try:
        return OmegaConf.create(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " Indent with spaces, not tabs." if "\t" in text else ""
        raise InputError(f"{path}, line {line}: {error.problem}.{hint}") from error
    except (yaml.YAMLError, AssertionError, OSError) as error:
        raise InputError(f"{path} is not a YAML mapping: {describe(error)}") from error


class Files(FileConfigSource):
    """Hydra's own source misses a `# @package` line that follows a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "rl-train-files"

    def __init__(self, provider: str, path: str) -> None:
        ConfigSource.__init__(self, provider, path)

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        text = read_text(path)
        header, content = self._get_header_dict(text), parse_yaml(text, path)
        if not content:
            raise InputError(f"{path} has no settings in it.")
        if config_path.startswith("experiment/") and header["package"] is None:
            header["package"] = "_global_"  # an experiment can only mean the whole config
        return ConfigResult(self.provider, self.full_path(), content, header)


class Implied(ConfigSource):
    """Searched after the files. Serves three things:

    - `schema/<module>.<Class>`: the defaults of a settings class, so each is declared once;
    - `<group>/<other spelling>`: the option that the spelling means;
    - `env/<any Gymnasium id>`.
    """

    @staticmethod
    def scheme() -> str:
        return "rl-train-implied"

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.catalogue = Catalogue([Path(self.path)] if self.path else [])

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path == SCHEMA_GROUP

    def is_config(self, config_path: str) -> bool:
        group, _, name = config_path.partition("/")
        return bool(name) and (group == SCHEMA_GROUP or (CONF / group).is_dir())

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []

    def load_config(self, config_path: str) -> ConfigResult:
        group, _, name = config_path.removesuffix(".yaml").partition("/")
        content: dict[str, Any]
        if group == SCHEMA_GROUP:
            content = {TARGET: name, **settings_class(name).model_construct().model_dump()}
        elif option := self.catalogue.find(group, name):
            content = {"defaults": [f"/{group}/{option}", "_self_"]}
        elif group == "env" and not self._is_misspelt_task(name):
            content = {"defaults": ["/env/_base", "_self_"], "env": {"id": name, "name": name}}
        else:
            guess = nearest(name, self.catalogue.options(group))
            raise InputError(f"Unknown {group}={name}. Did you mean {group}={guess}? See --help.")
        package = None if group == SCHEMA_GROUP else "_global_"
        return ConfigResult(
            self.provider, self.full_path(), OmegaConf.create(content), {"package": package}
        )

    def _is_misspelt_task(self, name: str) -> bool:
        """Decided from the name alone, because asking Gymnasium's packages takes seconds."""
        import gymnasium

        if re.search(r"-v\d+$|[:/]", name) or any(
            spec.name == name for spec in gymnasium.registry.values()
        ):
            return False
        return nearest(name, self.catalogue.options("env"), cutoff=0.7) is not None
