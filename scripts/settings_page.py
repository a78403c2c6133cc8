"""Makes docs/settings.md from the settings classes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from rl_train.config.catalogue import Catalogue, contents, default_choices
from rl_train.config.descriptions import described_fields
from rl_train.config.explain import as_text
from rl_train.config.run_config import RunConfig
from rl_train.config.sources import settings_class
from rl_train.config.trees import flatten
from rl_train.core.limits import products_of
from rl_train.core.settings import Settings

PAGE = Path(__file__).resolve().parent.parent / "docs/settings.md"
INTRODUCTION = """\
# Settings

Made by `make docs` from the settings classes; do not edit. Each setting is listed once, under the
options that have it. The task's file and the [presets](configuration.md#presets) change many of
these defaults, and `rl-train --explain` shows which.
"""
LIMITS = """\
## Limits

A setting past its limit is refused with status 2, before training. The limits catch slips such as
`1e9` for `1e3`; a run within them can still be too much for a given machine. A resumed run keeps
whatever it had. For a list, the limit is on each entry, and there may be 1,024 entries.
`device.threads` and each side of `env.pixels.size` stop at 1,024, and `env.pixels.stack` at 64.
`replay.capacity` is held to the machine's memory, a planner to 10,000,000 model steps a decision,
and `goals.grid` to 30,000 vertices. Products of settings have limits too:

| Product | Limit | Of |
|---|---|---|"""
FILE_LIMITS = """
| In a stored file | Limit |
|---|---|
| A space | 2^24 numbers in all; 4,096 along an image's side |
| A network | Its layout must match the file's weights |
| A planning policy | 10^7 model steps a decision |
| A MuZero policy | 10^6 for `simulations` times `candidates` |
| A checkpoint | Its arrays must fit the run's settings |
| Demonstrations | Half the machine's memory, unpacked |
"""
GROUPS_FIRST = ("env", "algo", "replay", "relabel", "goals")
# Each option's settings class, and what its files set.
Options = dict[str, tuple[type[Settings], dict[str, Any]]]


def page() -> str:
    catalogue, classes = Catalogue(), [RunConfig]
    lines = [INTRODUCTION, "## The run\n", *_tables({"": (RunConfig, {})}, "")]
    for group in dict.fromkeys([*GROUPS_FIRST, *sorted(default_choices().keys() - {"recipe"})]):
        options = _options(catalogue, group)
        lines += [f"## {group}\n", *_tables(options, f"{group}.")]
        classes += [cls for cls, _ in options.values()]
    return "\n".join([*lines, LIMITS, *_products(classes), FILE_LIMITS])


def _products(classes: list[type]) -> Iterator[str]:
    factors = defaultdict(set)
    for product in (product for cls in classes for product in products_of(cls)):
        factors[product.counts, product.limit].add(f"`{' * '.join(product.factors.split())}`")
    for (counts, limit), sets in sorted(factors.items()):
        yield f"| {counts.capitalize()} | {limit:,} | {'; '.join(sorted(sets))} |"


def _options(catalogue: Catalogue, group: str) -> Options:
    if group == "env":
        return {"": (settings_class(catalogue.schema(group, "_base")), {})}
    return {
        name: (settings_class(catalogue.schema(group, name)), _file_values(option.path))
        for name, option in catalogue.options(group).items()
        if not (group == "algo" and option.is_shorthand)
    }


def _file_values(path: Path) -> dict[str, Any]:
    base = contents(path)["defaults"][0]
    inherited = _file_values(path.with_stem(base)) if isinstance(base, str) else {}
    return inherited | dict(flatten(contents(path)))


def _tables(options: Options, prefix: str) -> Iterator[str]:
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # with each option's default
    for option, (cls, values) in options.items():
        defaults = dict(flatten(cls.model_construct().model_dump(), prefix))
        for key, (description, annotation, limit) in described_fields(cls, prefix).items():
            if (not prefix or key != f"{prefix}name") and (description or key in defaults):
                default = f"`{as_text(values.get(key, defaults[key]))}`" if key in defaults else ""
                bound = f" At most {limit:,}." if limit else ""
                rows[key, _meaning(description, annotation) + bound][option] = default
    tables: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (key, meaning), by_option in rows.items():
        cells = (f"`{key}`", _defaults(by_option), meaning.replace("|", r"\|"))
        tables[tuple(by_option)].append(f"| {' | '.join(cells)} |")
    for names in sorted(tables, key=lambda names: (-len(names), names)):
        others = [name for name in options if name not in names]
        if others:
            is_most = 2 * len(others) < len(names)
            yield f"### {'All but ' if is_most else ''}{', '.join(others if is_most else names)}\n"
        yield "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *tables[names], ""])


def _meaning(description: str, annotation: Any) -> str:
    words = get_args(annotation) if get_origin(annotation) is Literal else ()
    listed = ", ".join(f"`{as_text(word)}`" for word in words)
    return f"{description} One of {listed}." if len(words) > 1 else description


def _defaults(by_option: dict[str, str]) -> str:
    """The commonest, then the exceptions."""
    users = defaultdict(list)
    for option, default in by_option.items():
        users[default].append(option)
    usual, *rest = sorted(users, key=lambda default: -len(users[default]))
    return "; ".join([usual, *(f"{', '.join(users[default])}: {default}" for default in rest)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
