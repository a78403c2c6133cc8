"""The one module that uses Hydra's internals, which is why Hydra is held to version 1.3.

Hydra merges the chosen files. Presets and typed values are applied as separate steps, because
the preset depends on the merged files, and because a sweep can then reuse the merge.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError

from rl_train.config import sources
from rl_train.config.catalogue import CONF, Catalogue, default_choices
from rl_train.config.checked import unknown_key
from rl_train.config.hydra_settings import hydra_refusal
from rl_train.config.overrides import parsed, quoted
from rl_train.config.spelling import not_a_sweep, require_well_formed
from rl_train.config.trees import FREE_FORM, flatten
from rl_train.config.yaml_files import SUFFIXES, locate, rough_text
from rl_train.core.errors import InputError

CONFIG_NAME = "config"
JOB_NAME = "rl-train"
MAX_CACHED_MERGES = 64


@dataclass(frozen=True)
class Layer:
    """One entry of the defaults list."""

    config_path: str  # such as algo/td3
    file: Path | None
    values: dict[str, Any]  # from the root of the config


@dataclass(frozen=True)
class Request:
    """A command line, with the files that it chooses already merged."""

    merged: DictConfig  # shared between requests: only copies are changed
    layers: list[Layer]
    overrides: list[Override]
    values: list[Override]  # those that choose no file

    @property
    def after_presets(self) -> list[dict[str, Any]]:
        """What the files that beat presets set."""
        paths = [layer.config_path for layer in self.layers]
        return [layer.values for layer in self.layers[paths.index(sources.PRESET) + 1 :]]

    def config(self, preset: dict[str, Any], values: Iterable[Override]) -> DictConfig:
        """The files, then `preset`, then the files that beat presets, then `values`."""
        cfg = deepcopy(self.merged)
        if preset:
            OmegaConf.set_struct(cfg, False)
            cfg.merge_with(preset, *self.after_presets)
            OmegaConf.set_struct(cfg, True)
        for override in values:
            _apply(override, cfg)
        task = [override for override in self.overrides if not override.is_hydra_override()]
        cfg.hydra.overrides.task = [override.input_line for override in task]
        cfg.hydra.overrides.hydra = [o.input_line for o in self.overrides if o.is_hydra_override()]
        style = cfg.hydra.job.config.override_dirname
        cfg.hydra.job.override_dirname = get_overrides_dirname(
            task, style.exclude_keys, style.item_sep, style.kv_sep
        )
        return cfg


class Loader:
    def __init__(self, config_dir: Path | None) -> None:
        version.setbase("1.3")
        search_path = create_config_search_path(None)
        for source in (_Files, _Implied):
            SourcesRegistry.instance().register(source)
        files = [f"{_Files.scheme()}://{folder}" for folder in (CONF, config_dir) if folder]
        for path in [*files, f"{_Implied.scheme()}://{config_dir or ''}"]:
            search_path.prepend(JOB_NAME, path, SearchPathQuery(provider="schema"))
        self._loader = _LayerLoader(search_path)
        self.hydra = Hydra(JOB_NAME, self._loader)
        OmegaConf.register_new_resolver("hydra", _hydra_value, replace=True)
        self._merges: dict[tuple[str, ...], tuple[DictConfig, list[Layer]]] = {}

    def request(self, overrides: Sequence[str]) -> Request:
        require_well_formed(overrides)
        typed = list(map(self._parse, overrides))
        choices = tuple(str(o.input_line) for o in typed if self._is_choice(o))
        if choices not in self._merges:
            if len(self._merges) == MAX_CACHED_MERGES:
                self._merges.clear()
            self._loader.layers = []
            merged = self.hydra.compose_config(CONFIG_NAME, list(choices), RunMode.RUN)
            self._merges[choices] = merged, self._loader.layers
        merged, layers = self._merges[choices]
        values = [override for override in typed if not self._is_choice(override)]
        return Request(merged, layers, typed, values)

    def printer(self, cfg: DictConfig) -> Hydra:
        return _Printer(cfg, self._loader)

    def _is_choice(self, override: Override) -> bool:
        is_group = self._loader.repository.group_exists(override.key_or_group)
        return is_group and not isinstance(override.value(), dict)

    def _parse(self, typed: str) -> Override:
        override = parsed(quoted(typed))
        if override.is_sweep_override():
            raise not_a_sweep(typed)
        key, given = override.key_or_group, override.value()
        for setting in flatten({key: given}):
            if refusal := hydra_refusal(*setting):
                raise InputError(refusal)
        if self._is_choice(override):
            _require_usable_choice(override, typed)
        return override


def _require_usable_choice(override: Override, typed: str) -> None:
    group, option = override.key_or_group, override.value()
    has_prefix = override.is_add() or override.is_force_add() or override.is_delete()
    if group in default_choices():
        if override.package is None and (has_prefix or not isinstance(option, str) or not option):
            name = option if isinstance(option, str) and option else default_choices()[group]
            raise InputError(f"{typed}: a run has exactly one {group}, as in {group}={name}")
    elif group == "experiment" and not (override.is_add() or override.is_delete()):
        raise InputError(f"An experiment is added with one plus sign: +{typed.lstrip('+')}")


def _apply(override: Override, cfg: DictConfig) -> None:
    try:
        ConfigLoaderImpl._apply_overrides_to_config([override], cfg)
    except HydraException as error:
        key, cause = override.key_or_group, error.__cause__
        if not isinstance(cause, ConfigAttributeError | ConfigKeyError):
            if cause is None:
                raise
            raise InputError(f"{override.input_line}: {str(cause).splitlines()[0]}") from error
        if FREE_FORM & set(str(cause.full_key).split(".")[:-1]):
            raise InputError(f"A new entry needs a plus sign: +{override.input_line}") from error
        tree: Any = OmegaConf.to_container(cfg)
        del tree["hydra"]
        raise unknown_key(max(key, str(cause.full_key), key=len), tree) from error


def _hydra_value(path: str, *, _root_: DictConfig) -> Any:
    """`${hydra:...}`. Hydra's own needs a running job, and gives None for what is not set."""
    if "hydra" not in _root_:  # the config of a Hydra program that has called us
        running: Any = HydraConfig.get()
        return OmegaConf.select(running, path)
    unset = object()
    if (value := OmegaConf.select(_root_.hydra, path, default=unset)) is unset:
        advice = " Set hydra.run.dir, and use ${hydra:run.dir}." if "output_dir" in path else ""
        raise InputError(f"${{hydra:{path}}} has no value while settings are read.{advice}")
    return value


class _LayerLoader(ConfigLoaderImpl):
    """Notes what each file sets, as Hydra merges it."""

    layers: list[Layer]

    def _load_single_config(self, default: Any, repo: Any) -> ConfigResult:
        loaded = super()._load_single_config(default, repo)
        if loaded.provider == JOB_NAME:
            scheme, _, folder = loaded.path.partition("://")
            file = _file(folder, default.config_path) if scheme == _Files.scheme() else None
            values: Any = OmegaConf.to_container(loaded.config)
            for key, value in flatten(values):
                if file and (refusal := hydra_refusal(key, value)):
                    raise InputError(locate(file, key) + refusal)
            self.layers.append(Layer(default.config_path, file, values))
        return loaded


class _Printer(Hydra):
    """Hydra's --cfg and --info, on a config that already has its preset."""

    def __init__(self, cfg: DictConfig, loader: ConfigLoaderImpl) -> None:
        super().__init__(JOB_NAME, loader)
        self.cfg = cfg

    def compose_config(self, *_: Any, **__: Any) -> DictConfig:
        return deepcopy(self.cfg)


def _file(folder: str, config_path: str) -> Path | None:
    names = [config_path] if config_path.endswith(SUFFIXES) else [config_path + s for s in SUFFIXES]
    return next((path for name in names if (path := Path(folder, name)).is_file()), None)


class _Files(FileConfigSource):
    """Hydra's own source reads no .yml, and misses a `# @package` after a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "rl-train-files"

    def __init__(self, provider: str, path: str) -> None:
        ConfigSource.__init__(self, provider, path)

    def is_config(self, config_path: str) -> bool:
        return _file(self.path, config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        path = _file(self.path, config_path)
        assert path is not None
        header = self._get_header_dict(rough_text(path))
        if config_path.startswith("experiment/") and header["package"] is None:
            header["package"] = "_global_"  # an experiment can only mean the whole config
        is_experiment = config_path.startswith("experiment/") and header["package"] == "_global_"
        content = OmegaConf.create(sources.file_content(path, is_experiment))
        return ConfigResult(self.provider, self.full_path(), content, header)


class _Implied(ConfigSource):
    """Searched after the files. Run folders record its scheme and path, to find user modules."""

    @staticmethod
    def scheme() -> str:
        return "rl-train-implied"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path == sources.SCHEMA_GROUP

    def is_config(self, config_path: str) -> bool:
        return sources.is_implied(config_path)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []

    def load_config(self, config_path: str) -> ConfigResult:
        catalogue = Catalogue([Path(self.path)] if self.path else [])
        content = OmegaConf.create(sources.implied_content(catalogue, config_path))
        package = None if config_path.startswith(f"{sources.SCHEMA_GROUP}/") else "_global_"
        return ConfigResult(self.provider, self.full_path(), content, {"package": package})
