"""Tab completion, with Hydra's flag: `eval "$(rl-train -sc install=bash)"`."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from rl_train.config.catalogue import Catalogue, default_choices
from rl_train.config.overrides import key_of
from rl_train.config.trees import flatten
from rl_train.core.errors import InputError

SCRIPTS = {
    "install=bash": "complete -o nospace -o default -C 'rl-train -sc query=bash --' rl-train",
    "uninstall=bash": "complete -r rl-train",
    "install=fish": "complete -c rl-train -f -a "
    "'(env COMP_LINE=(commandline -cp) rl-train -sc query=fish)'",
    "uninstall=fish": "complete -e -c rl-train",
}


def shell_completion(command: str) -> str:
    if command in SCRIPTS:
        return SCRIPTS[command]
    if command not in ("query=bash", "query=fish"):
        raise InputError(f"--shell-completion takes one of {', '.join(SCRIPTS)}.")
    line = os.environ.get("COMP_LINE", "")
    line = line[: int(os.environ.get("COMP_POINT", len(line)))]
    *before, word = line.split(" ")
    found: list[str] = []
    with suppress(InputError, ValueError):  # an unfinished line is no error
        found = candidates(shlex.split(" ".join(before))[1:], word)
    if command == "query=bash" and "=" in word:  # bash starts a new word after the sign
        found = [one.partition("=")[2] for one in found]
    return "\n".join(found)


def candidates(before: Sequence[str], word: str) -> list[str]:
    """The options of a group, or the settings that the choices so far bring."""
    flags = dict(pairwise(before))
    given = flags.get("--config-dir") or flags.get("-cd")
    config_dir = Path(given).expanduser() if given else None
    catalogue = Catalogue([config_dir] if config_dir else [])
    if "=" in word:
        start = word[: max(word.rfind(","), word.index("=")) + 1]
        found = [start + name for name in catalogue.options(key_of(word))]
    else:
        from rl_train.config.compose import Composer
        from rl_train.config.references import plain

        groups = default_choices()
        choices = [item for item in before if key_of(item) in groups and "," not in item]
        tree = plain(Composer(config_dir).load(choices, {}), resolve=False)
        del tree["hydra"]
        keys = [key for key, _ in flatten(tree) if not key.endswith(("_target_", ".name"))]
        found = [f"{key}=" for key in [*groups, "+experiment", *keys]]
        # One section at a time, as with folders.
        found = [key[: key.find(".", len(word)) + 1] or key for key in found]
    return sorted({one for one in found if one.startswith(word)})
