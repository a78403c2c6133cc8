"""Composing a run's config with Hydra."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rl_train.config.auto import AUTO, Pick, best_learner
from rl_train.config.catalogue import CONF, Catalogue, default_choices
from rl_train.config.checked import (
    NAMED_GROUPS,
    BadSetting,
    Config,
    bad_setting,
    check,
    check_new,
    check_node,
)
from rl_train.config.families import Family, family_of
from rl_train.config.hydra_loader import JOB_NAME, Loader, Request
from rl_train.config.hydra_settings import require_single_run
from rl_train.config.inherited import inherited_settings
from rl_train.config.overrides import key_of
from rl_train.config.presets import matching_rules, preset_files
from rl_train.config.references import helper_variables, plain, resolved
from rl_train.config.rerun import stored_choices, stored_settings
from rl_train.config.sources import (
    SCHEMA_GROUP,
    TARGET,
    has_presets,
    settings_class,
    unknown_option,
)
from rl_train.config.task_facts import data_facts, env_of, outdated, outdated_since, task_facts
from rl_train.config.trees import flatten, nested, overlay
from rl_train.config.yaml_files import locate
from rl_train.core.errors import InputError, describe
from rl_train.core.settings import Part
from rl_train.envs.config import EnvConfig
from rl_train.envs.make import NO_ENV, search_launch_folder

# Their `name` only reports which option was chosen. That of `device` is the setting itself.
LABELLED_GROUPS = (*NAMED_GROUPS, "sampler", "launcher", "search")
MANY_ENVS = 128
MODULE_KEYS = {"algo.actor.module": "algo.actor", "algo.critic.module": "algo.critic"}
READ_KEYS = ("algo.actor.keys", "algo.critic.keys")


@dataclass(frozen=True)
class Composed:
    """One job. Plain data, so that it can be sent to another process."""

    raw: dict[str, Any]
    hydra: dict[str, Any]  # Hydra's own node, unresolved
    overrides: list[str]
    run_dir: Path
    config_dir: Path | None
    pick: Pick | None = None  # of `algo=auto`

    def config(self) -> Config:
        make_importable(self.config_dir)
        return check(self.raw)

    def require_single_run(self) -> None:
        require_single_run(self.overrides, self.raw, self.hydra.get("mode"))


def make_importable(config_dir: Path | None) -> None:
    """A user's modules may lie in the launch folder or in their config folder."""
    search_launch_folder()
    if config_dir is not None and str(config_dir) not in sys.path:
        sys.path.append(str(config_dir))


def slug(text: Any) -> str:
    """`text` as one safe part of a folder's name."""
    encoding = sys.getfilesystemencoding()  # in an ASCII locale, no path can hold an accent
    spellable = str(text).encode(encoding, "replace").decode(encoding)
    return re.sub(r"[^\w.=+-]+", "_", spellable).strip("._")


class Composer:
    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.config_dir = None if config_dir is None else Path(config_dir).expanduser().resolve()
        if self.config_dir is not None and not self.config_dir.is_dir():
            raise InputError(f"--config-dir {self.config_dir} is not a folder.")
        make_importable(self.config_dir)
        self.catalogue = Catalogue([self.config_dir] if self.config_dir else [])

        self.loader = Loader(self.config_dir)
        OmegaConf.register_new_resolver("slug", slug, replace=True)
        OmegaConf.register_new_resolver("job_name_or", _job_name_or, replace=True)
        OmegaConf.register_new_resolver("larger", lambda a, b: max(a, b), replace=True)
        OmegaConf.register_new_resolver("times", lambda a, b: a * b, replace=True)
        self._facts: dict[str, dict[str, Any]] = {}  # a sweep looks at each of its tasks once

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Composes and checks one job."""
        cfg, pick = self._with_presets(overrides)
        with self._explaining(overrides):
            hydra_node = plain(cfg.hydra, resolve=False)
            left_out = {"hydra", *helper_variables(plain(cfg, resolve=False))}
            raw = resolved(cfg, [str(key) for key in cfg if key not in left_out])
            run_dir = Path(cfg.hydra.run.dir).expanduser().resolve()
            raw = check_new(raw).with_absolute_paths()
        return Composed(raw, hydra_node, list(overrides), run_dir, self.config_dir, pick)

    def request(self, overrides: Sequence[str]) -> tuple[Request, Pick | None]:
        """With the files of the learner that `algo=auto` stands for."""
        asked = self.loader.request(overrides)
        if self._name(asked, "algo") != AUTO:
            return asked, None
        pick = best_learner(self.choices(asked))
        others = [item for item in overrides if key_of(item) != "algo" or "{" in item]
        picked = self.loader.request([f"algo={pick.algo}", *others])
        return replace(picked, overrides=asked.overrides), pick

    def with_presets(self, overrides: Sequence[str]) -> DictConfig:
        return self._with_presets(overrides)[0]

    def _with_presets(self, overrides: Sequence[str]) -> tuple[DictConfig, Pick | None]:
        """Presets depend on the choices, and yield to experiments and to the command line."""
        with self._explaining(overrides):
            if (stored := stored_settings(overrides)) is not None:
                request = self.loader.request([*stored_choices(stored), *overrides])
                env = plain(request.config(stored, request.values).env, resolve=False)
                blanks = outdated_since(stored, _after_files(request, {}), env)
                return request.config(overlay(stored, nested(blanks)), request.values), None
            request, pick = self.request(overrides)
            choices = self.choices(request)
            cfg = request.config(self._preset(request, choices), request.values)
            _require_true_names(cfg, {group: choices[group] for group in LABELLED_GROUPS}, request)
            _require_typed(cfg, request)
            return cfg, pick

    def load(self, overrides: Sequence[str], preset: dict[str, Any]) -> DictConfig:
        """The config with this preset in place of the one that its choices bring. Not checked."""
        with self._explaining(overrides):
            request = self.loader.request(overrides)
            return request.config(preset, request.values)

    def is_multirun(self, overrides: Sequence[str]) -> bool:
        """Whether `hydra.mode`, typed or in a chosen file, asks for a sweep."""
        single = [item for item in overrides if "," not in item and "(" not in item]
        files = [item for item in single if self.catalogue.options(key_of(item))]
        mode = [item for item in single if key_of(item) == "hydra.mode"]
        return bool(self.load([*files, *mode], {}).hydra.mode == RunMode.MULTIRUN)

    def choices(self, request: Request) -> dict[str, Any]:
        """What a rule's `when` can test, apart from the family; and what beats presets."""
        names = {group: self._name(request, group) for group in LABELLED_GROUPS}
        # Other groups' values cannot change which task it is, and may need the preset's keys.
        others = tuple(f"{group}." for group in default_choices() if group != "env")
        values = [
            value
            for value in request.values
            if value.key_or_group in (*MODULE_KEYS, *READ_KEYS)
            or not value.key_or_group.startswith(others)
        ]
        cfg = request.config({}, values)
        recipe = self.catalogue.find("recipe", str(cfg.recipe))
        if recipe is None and not has_presets(self.catalogue, cfg.recipe):
            raise unknown_option(self.catalogue, "recipe", cfg.recipe)
        blanks = _outdated(request, cfg, {})
        alone = {"env.num_envs": 1} if OmegaConf.select(cfg, "env.single_instance") is True else {}
        if blanks or alone:
            cfg = request.config(nested(blanks | alone), values)
        env = check_node(resolved(cfg, ["env"])["env"], "env", EnvConfig)
        has_features = env.features and not any("irrelevant" in key for key in blanks)
        task = {**self._task_facts(env, names["env"], cfg), "features": has_features}
        task["vector"] = env.vector
        task |= {"warm_start": cfg.init is not None, "own_task_keys": _own_task_keys(request)}
        task["simulator"] = env.id != NO_ENV
        task["many_envs"] = env.num_envs >= MANY_ENVS
        task["steps"] = request.merged.steps
        inherited = inherited_settings(cfg.init, plain(cfg.algo, resolve=False))
        own = [network for key, network in MODULE_KEYS.items() if OmegaConf.select(cfg, key)]
        found = {**names, **task, "recipe": recipe or cfg.recipe, "own_networks": own}
        # A preset of the user's may change the task too, or declare what is known of it.
        rules = matching_rules(self.catalogue, found, algo_family(request, names["algo"]))
        yours = [rule.values.get("env", {}) for rule in rules if not rule.is_shipped]
        if any(yours):
            preset = {"env": overlay(*yours)}
            blanks = _outdated(request, request.config(preset, values), preset)
        blanks.pop("env.goal_task", None)
        return {**found, "settled": task.get("settled", {}) | inherited | alone | blanks}

    def _task_facts(self, env: EnvConfig, name: str, cfg: DictConfig) -> dict[str, Any]:
        look = partial(task_facts, env, name)
        if env.id == NO_ENV:
            look = partial(data_facts, env, cfg.demos, plain(cfg.algo, resolve=False))
        if (key := repr(look.args)) not in self._facts:
            self._facts[key] = look()
        return self._facts[key]

    def _preset(self, request: Request, choices: dict[str, Any]) -> Any:
        found = {
            group: {"name": choices[group]}
            for group in NAMED_GROUPS
            if OmegaConf.select(request.merged, f"{group}.name") is None
        }
        rules = matching_rules(self.catalogue, choices, algo_family(request, choices["algo"]))
        facts = {"env.goal_task": choices["goal_task"], "recipe": choices["recipe"]}
        settled = nested(facts | choices["settled"])
        return overlay(found, *(rule.values for rule in rules), settled)

    def _name(self, request: Request, group: str) -> str:
        """The name of the chosen file, unless one of the group's own files states another."""
        own = (f"{group}/", f"{SCHEMA_GROUP}/")
        for layer in reversed(request.layers):
            node = layer.values.get(group)
            if layer.config_path.startswith(own) and isinstance(node, dict) and node.get("name"):
                return str(node["name"])
        chosen = str(request.merged.hydra.runtime.choices[group])
        return self.catalogue.find(group, chosen) or chosen

    @contextmanager
    def _explaining(self, overrides: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except BadSetting as error:
            raise InputError(self._where_written(error.key, overrides) + str(error)) from error
        except InputError:
            raise
        except (HydraException, OmegaConfBaseException) as error:
            cause = error.__cause__ or error.__context__
            if isinstance(cause, InputError):
                raise InputError(str(cause)) from error
            lines = [line.strip() for line in (str(error) or str(cause)).strip().splitlines()]
            key = getattr(error, "full_key", None)
            message = f"{key}: {lines[0]}" if key else " ".join(lines[:2])
            raise InputError(message.strip()) from error
        except ValueError as error:
            raise InputError(describe(error)) from error

    def _where_written(self, key: str, overrides: Sequence[str]) -> str:
        """'file, line n: ' for a key that came from one of the user's files."""
        if self.config_dir is None or key in map(key_of, overrides):
            return ""
        request = self.loader.request(overrides)
        chosen = [layer.file for layer in reversed(request.layers) if layer.file]
        presets = preset_files(self.catalogue, str(request.merged.get("recipe")))
        yours = [path for path in (*chosen, *presets) if not path.is_relative_to(CONF)]
        return next(filter(None, (locate(path, key) for path in yours)), "")


def _own_task_keys(request: Request) -> list[str]:
    """What the user's task file sets. An algorithm's file would replace what it says of `algo`."""
    return [
        key
        for layer in request.layers
        if layer.config_path.startswith("env/") and layer.file
        if not layer.file.is_relative_to(CONF)
        for key, _ in flatten(layer.values)
        if not key.startswith("algo.")
    ]


def _outdated(request: Request, cfg: DictConfig, preset: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(env := plain(cfg.env, resolve=False), dict):
        return {}  # checking the node says what is wrong
    return outdated(request.layers, _after_files(request, preset), env)


def _after_files(request: Request, preset: dict[str, Any]) -> Any:
    """What is set in `env` by `preset`, by the files that beat it, and on the command line."""
    typed = [nested({one.key_or_group: one.value()}) for one in request.values]
    return env_of(preset, *request.after_presets, *typed)


def algo_family(request: Request, name: str) -> Family:
    files = [
        (layer.file.stem, layer.values)
        for layer in request.layers
        if layer.file and layer.config_path.startswith("algo/")
    ]
    target = OmegaConf.select(request.merged, f"algo.{TARGET}")
    return family_of(name, files, settings_class(target) if target else Part)


def _require_true_names(cfg: DictConfig, names: dict[str, str], request: Request) -> None:
    """A name that was set by hand would train one thing, and report another."""
    for group, name in names.items():
        if not OmegaConf.is_dict(cfg.get(group)):
            continue  # checking the node says what is wrong
        stated = cfg[group].get("name")
        if str(stated) != name and "${" not in name:
            raise bad_setting(
                f"{group}.name",
                f"{group}.name={stated} would only relabel {group}={name}. To choose, use "
                f"{group}={stated}; in an experiment, `- override /{group}: {stated}` in defaults.",
            )
    default = default_choices()["env"]
    files = [layer for layer in request.layers if layer.config_path == f"env/{default}"]
    is_chosen = any(override.key_or_group == "env" for override in request.overrides)
    is_default = files and names["env"] == default and not is_chosen
    if is_default and cfg.env.id != files[0].values["env"]["id"]:
        raise bad_setting(
            "env.id",
            f"env.id={cfg.env.id} would run under the name and presets of env={default}. Use "
            f"env={cfg.env.id}; in an experiment, `- override /env: {cfg.env.id}` in defaults.",
        )


def _require_typed(cfg: DictConfig, request: Request) -> None:
    """What only the command line can give, and a merge would pass over."""
    typed = {override.key_or_group for override in request.overrides}
    if cfg.get("resume") is not None and "resume" not in typed:
        raise bad_setting("resume", f"A file cannot resume a run: rl-train resume={cfg.resume}")
    if cfg.get("rerun") is not None:
        raise bad_setting("rerun", f"A file cannot name a run to rerun: rl-train rerun={cfg.rerun}")
    last = {key: value for layer in request.layers for key, value in flatten(layer.values)}
    for key, value in last.items():
        if value == MISSING and key not in typed:
            raise bad_setting(key, f"{key} is marked ???, so it needs a value: add {key}=...")


def _job_name_or(otherwise: str, *, _root_: DictConfig) -> str:
    name = _root_.hydra.job.name if _root_.get("name") is None else _root_.name
    return otherwise if name == JOB_NAME else slug(name)
