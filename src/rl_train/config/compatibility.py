"""Refusing parts that cannot work together, in words that name both."""

from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import Config
from rl_train.config.sources import settings_class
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
        for other_group, other in parts.items():
            if part.excludes() & other.gives():
                raise InputError(
                    f"{group}={part.name} cannot work with {other_group}={other.name}."
                )
        if unknown := part.needs() - traits:
            raise InputError(f"{group}={part.name} needs {min(unknown)}, which nothing offers.")
    return parts, traits


def algorithms_that_give(trait: str) -> list[str]:
    """The shipped ones that give it themselves, or through an option that their file chooses."""
    catalogue = Catalogue()

    def gives(group: str, name: str) -> bool:
        part = settings_class(catalogue.schema(group, name))()
        return isinstance(part, Part) and trait in part.gives()

    return [
        name
        for name in catalogue.options("algo")
        if any(gives(*choice) for choice in catalogue.choices("algo", name).items())
    ]


def _algorithms_that_work(task_traits: set[str], wanted: set[str]) -> list[str]:
    catalogue, working = Catalogue(), []
    for name, option in catalogue.options("algo").items():
        algo = settings_class(catalogue.schema("algo", name))()
        assert isinstance(algo, Part)
        fits = algo.needs() - {"planner"} <= task_traits  # pets brings its own planner
        if fits and wanted <= algo.gives() and not option.is_shorthand:
            working.append(name)
    return working
