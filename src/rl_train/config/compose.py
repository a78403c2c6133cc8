"""Composing a run's config with Hydra."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import (
    NAMED_GROUPS,
    BadSetting,
    Config,
    check,
    check_node,
    flatten,
    unknown_key,
)
from rl_train.config.overrides import key_of, quoted
from rl_train.config.presets import overlay, preset_for
from rl_train.config.sources import Files, Implied, read_text
from rl_train.core.errors import InputError, describe
from rl_train.core.spec import Spec
from rl_train.envs.make import search_launch_folder
from rl_train.envs.settings import Env

CONFIG_NAME = "config"


@dataclass(frozen=True)
class Composed:
    """One job. Plain data, so that it can be sent to another process."""

    raw: dict[str, Any]
    hydra: dict[str, Any]  # Hydra's own node, unresolved
    overrides: list[str]
    run_dir: Path
    config_dir: Path | None

    def config(self) -> Config:
        make_importable(self.config_dir)
        return check(self.raw)


def make_importable(config_dir: Path | None) -> None:
    """A user's modules may lie in the launch folder or in their config folder."""
    search_launch_folder()
    if config_dir is not None and str(config_dir) not in sys.path:
        sys.path.append(str(config_dir))


def slug(text: Any) -> str:
    """`text` as one safe part of a folder's name."""
    return re.sub(r"[^\w.=+-]+", "_", str(text)).strip("._")


class Composer:
    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.config_dir = None if config_dir is None else Path(config_dir).expanduser().resolve()
        if self.config_dir is not None and not self.config_dir.is_dir():
            raise InputError(f"--config-dir {self.config_dir} is not a folder.")
        make_importable(self.config_dir)
        self.catalogue = Catalogue([self.config_dir] if self.config_dir else [])

        version.setbase("1.3")
        OmegaConf.register_new_resolver("slug", slug, replace=True)
        search_path = create_config_search_path(None)
        for source in (Files, Implied):
            SourcesRegistry.instance().register(source)
        sources = [f"{Files.scheme()}://{folder}" for folder in self.catalogue.folders]
        for source_path in [*sources, f"{Implied.scheme()}://{self.config_dir or ''}"]:
            search_path.prepend("rl-train", source_path, SearchPathQuery(provider="schema"))
        self.hydra = Hydra("rl-train", ConfigLoaderImpl(search_path))

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Composes and checks one job."""
        cfg = self.with_presets(overrides)
        with self._explaining(overrides):
            hydra_node = plain(cfg.hydra, resolve=False)
            raw = {str(key): plain(cfg[key]) for key in cfg if key != "hydra"}
            run_dir = Path(cfg.hydra.run.dir).expanduser().resolve()
            raw = check(raw).with_absolute_paths()
        return Composed(raw, hydra_node, list(overrides), run_dir, self.config_dir)

    def with_presets(self, overrides: Sequence[str]) -> DictConfig:
        """Presets depend on the choices, and yield to experiments and to the command line."""
        # Composing takes a third of a second, and plain values need it only once.
        are_plain = all(re.match(r"[\w.]+=(?!\{)", item) for item in overrides)
        choosing = [item for item in overrides if are_plain or not self._may_need_preset(item)]
        cfg = self.load(choosing, {})
        names = {group: self._name(cfg, group) for group in NAMED_GROUPS}
        with self._explaining(overrides):
            env = check_node(plain(cfg.env), "env", Env)
            goal_task = _is_goal_task(env)
        choices = {**names, "recipe": cfg.recipe, "goal_task": goal_task, "features": env.features}
        found = {group: {"name": name} for group, name in names.items()}
        found["env"]["goal_task"] = goal_task
        preset = overlay(preset_for(self.catalogue, choices), found)
        if not are_plain:
            return self.load(overrides, preset)
        _offer_to_hydra(preset)  # for whoever composes next, such as --cfg
        given = set(map(key_of, overrides))
        for key, value in flatten(preset):
            if key not in given:
                OmegaConf.update(cfg, key, value, merge=False, force_add=True)
        return cfg

    def load(self, overrides: Sequence[str], preset: dict[str, Any]) -> DictConfig:
        _offer_to_hydra(preset)
        with self._explaining(overrides):
            return self.hydra.compose_config(CONFIG_NAME, quoted(overrides), RunMode.RUN)

    @staticmethod
    def _may_need_preset(override: str) -> bool:
        """Values cannot change a choice, apart from those that say which task it is."""
        key = key_of(override)
        return "." in key and not key.startswith("env.") and not key.endswith(".name")

    def _name(self, cfg: DictConfig, group: str) -> Any:
        chosen = str(cfg.hydra.runtime.choices[group])
        stated = cfg[group].get("name") if OmegaConf.is_dict(cfg[group]) else None
        return stated or self.catalogue.find(group, chosen) or chosen

    @contextmanager
    def _explaining(self, overrides: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except BadSetting as error:
            raise InputError(self._where_written(error.key, overrides) + str(error)) from error
        except (HydraException, OmegaConfBaseException) as error:
            raise self._in_our_words(error, overrides) from error
        except InputError:
            raise
        except ValueError as error:
            raise InputError(describe(error)) from error

    def _in_our_words(self, error: Exception, overrides: Sequence[str]) -> InputError:
        cause = error.__cause__ or error.__context__
        if isinstance(cause, InputError):
            return cause
        if unknown := re.match(r"Could not override '([\w.]+)'\.\s+To append", str(error)):
            if unknown[1].startswith("env.kwargs."):
                return InputError(f"A new entry needs a plus sign: +{unknown[1]}=...")
            others = [item for item in overrides if key_of(item) != unknown[1]]
            known = dict(flatten(plain(self.load(others, {}), resolve=False)))
            return unknown_key(unknown[1], {**known, **dict.fromkeys(NAMED_GROUPS)})
        if ambiguous := re.match(r"Ambiguous value for argument '(.*)'", str(error)):
            return InputError(f"{ambiguous[1]} is a sweep: add -m, or put a list in brackets.")
        return InputError(" ".join(str(error).strip().splitlines()[:2]).strip())

    def _where_written(self, key: str, overrides: Sequence[str]) -> str:
        """'file, line n: ' for a key that came from one of the user's files."""
        if self.config_dir is None or key in map(key_of, overrides):
            return ""
        named = {item.partition("=")[2] for item in overrides}
        paths = sorted(self.config_dir.rglob("*.yaml"), key=lambda path: path.stem not in named)
        pattern = re.compile(rf"(^|[\s{{,])['\"]?{re.escape(key.rpartition('.')[2])}['\"]?\s*:")
        for path in paths:
            for number, line in enumerate(read_text(path).splitlines(), 1):
                if pattern.search(line):
                    return f"{path}, line {number}: "
        return ""


def plain(node: Any, resolve: bool = True) -> Any:
    if not OmegaConf.is_config(node):
        return node
    return OmegaConf.to_container(node, resolve=resolve, enum_to_str=True)


def _offer_to_hydra(preset: dict[str, Any]) -> None:
    ConfigStore.instance().store("preset", preset, package="_global_")


def _is_goal_task(settings: Env) -> bool:
    if settings.goal_task is not None:
        return settings.goal_task
    from rl_train.envs.task import is_goal_env, make_stock_env

    with closing(make_stock_env(settings)) as env:
        return is_goal_env(env, Spec(env.observation_space, env.action_space))
