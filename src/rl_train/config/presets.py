"""Presets: values that apply when a run's choices match. Rules live in conf/presets/."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.config.catalogue import CONF, Catalogue, contents, default_choices
from rl_train.config.families import Family
from rl_train.config.trees import without
from rl_train.config.yaml_files import as_sections, yaml_files
from rl_train.core.errors import InputError, did_you_mean

FACTS = (
    *("family", "env_class", "actions", "images", "small", "goal_task", "short_episodes"),
    *("dense_reward", "features", "vector", "many_envs", "simulator", "warm_start"),
)
# What a rule's values can read, as `${task:discount}`.
FIGURES = ("discount", "steps")
# A user's module replaces the MLP, and with it what any preset says of these.
MLP_SHAPE = ("hidden", "norm", "dropout", "residual")


class Rule(NamedTuple):
    path: Path
    number: int  # in its file, from 0
    when: dict[str, Any]
    values: dict[str, Any]

    @property
    def is_shipped(self) -> bool:
        return self.path.is_relative_to(CONF)

    def accepts(self, condition: str, names: Iterable[Any]) -> bool:
        """Whether any of `names` meets that condition, or the rule does not have it."""
        if condition not in self.when:
            return True
        wanted = self.when[condition]
        patterns = wanted if isinstance(wanted, list) else [wanted]
        return any(fnmatchcase(str(name), str(pattern)) for name in names for pattern in patterns)


def preset_files(catalogue: Catalogue, recipe: str) -> Iterator[Path]:
    """In the order in which they apply: the recipe's, then those for all; by file name."""
    for folder, kind in product(catalogue.folders, (recipe, "all")):
        yield from yaml_files(folder / "presets" / kind)


def rules(catalogue: Catalogue, recipe: str) -> Iterator[Rule]:
    conditions = [*default_choices(), *FACTS]
    for path in preset_files(catalogue, recipe):
        content = contents(path)
        if not isinstance(content, list) or not all(map(_is_rule, content)):
            raise InputError(f"{path} must be a list of rules, each with `when` and `set`.")
        for key in (key for rule in content for key in rule["when"] if key not in conditions):
            raise InputError(f"{path}: `when` cannot test {key}.{did_you_mean(key, conditions)}")
        yield from (Rule(path, n, rule["when"], rule["set"]) for n, rule in enumerate(content))


def matching_rules(
    catalogue: Catalogue, choices: Mapping[str, Any], family: Family
) -> Iterator[Rule]:
    """`choices` has each group's option, `recipe` among them, and the facts about the task."""
    facts = {**{key: [choice] for key, choice in choices.items()}, "family": family.names}
    facts["env_class"] = choices["env_class"]
    replaced = [f"{network}.{key}" for network in choices["own_networks"] for key in MLP_SHAPE]
    for rule in rules(catalogue, choices["recipe"]):
        if all(rule.accepts(key, facts.get(key, [None])) for key in rule.when):
            kept = [*(family.own_keys if "family" in rule.when else ()), *replaced]
            kept += choices["own_task_keys"] if rule.is_shipped else ()
            values = without(as_sections(rule.values, rule.path), set(kept))
            yield rule._replace(values=_with_figures(values, choices))


def _with_figures(value: Any, choices: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _with_figures(item, choices) for key, item in value.items()}
    for name in FIGURES if isinstance(value, str) else ():
        if value == (reference := f"${{task:{name}}}"):
            return choices[name]
        value = value.replace(reference, str(choices[name]))
    return value


def _is_rule(rule: Any) -> bool:
    has_both = isinstance(rule, dict) and set(rule) == {"when", "set"}
    return has_both and all(isinstance(part, dict) for part in rule.values())
