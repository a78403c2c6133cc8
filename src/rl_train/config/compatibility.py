"""Refusing parts that cannot work together, in words that name both."""

from rl_train.config.checked import Config, check_node
from rl_train.config.compose import Composer, plain
from rl_train.core.errors import InputError
from rl_train.core.settings import Part
from rl_train.core.traits import TRAITS


def resolve_parts(config: Config, task_traits: set[str]) -> tuple[dict[str, Part], set[str]]:
    """The parts, with each `auto` decided, and the traits of the whole run."""
    traits = task_traits.union(*(part.gives() for part in config.parts.values()))
    parts = {group: part.resolve(traits) for group, part in config.parts.items()}
    names = {"env": config.env.name, **{group: part.name for group, part in parts.items()}}
    for group, part in parts.items():
        for name in (name for name in TRAITS if name in part.needs() - traits):
            lacking, wording, remedy = TRAITS[name]
            if lacking == "algo" or (group, lacking) == ("algo", "env"):
                wanted = set() if group == "algo" else {name}
                if working := _algorithms_that_work(task_traits, wanted):
                    remedy = f"{remedy} These would work: algo={', '.join(working)}.".strip()
            raise InputError(
                f"{group}={part.name} needs {wording}, which {lacking}={names.get(lacking)} "
                f"does not offer. {remedy}".strip()
            )
        if unknown := part.needs() - traits:
            raise InputError(f"{group}={part.name} needs {min(unknown)}, which nothing offers.")
    return parts, traits


def _algorithms_that_work(task_traits: set[str], wanted: set[str]) -> list[str]:
    composer = Composer()
    working = []
    for name in composer.catalogue.options("algo"):
        algo = check_node(plain(composer.load([f"algo={name}"], {}).algo), "algo", Part)
        is_shorthand = algo.name is not None
        if (
            algo.needs() - {"planner"} <= task_traits
            and wanted <= algo.gives()
            and not is_shorthand
        ):
            working.append(name)
    return working
