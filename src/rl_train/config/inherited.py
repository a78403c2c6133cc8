"""The settings that `init=` brings: those that give the earlier policy's weights their meaning."""

from pathlib import Path
from typing import Any

from rl_train.config.trees import flatten
from rl_train.core.errors import InputError
from rl_train.storage.folder import LATEST_POLICY

INPUTS = ("normalise", "robust", "clip", "min_std", "goal_offset")
INHERITED = ("hidden", "activation", "dueling", "chunk", *(f"inputs.{name}" for name in INPUTS))


def inherited_settings(init: Any, algo: dict[str, Any]) -> dict[str, Any]:
    """By dotted name, as far as `algo` has them. They beat presets, and yield to the user."""
    if init is None:
        return {}
    from rl_train.storage.tree_file import POLICY_FORMAT, read_tree  # brings in torch

    source = Path(str(init)).expanduser()
    path = source / LATEST_POLICY if source.is_dir() else source
    if not path.is_file():
        raise InputError(f"init={init}: there is no policy at {path}.")
    tree = read_tree(path, "policy", POLICY_FORMAT)
    layout = dict(flatten(tree.get("layout", {})))
    known = dict(flatten(algo))
    found = {key: layout[key] for key in INHERITED if key in layout}
    found["inputs.history"] = tree.get("spaces", {}).get("history", {}).get("length", 1)
    if "dueling" in layout:  # a Q-network, which `algo.critic` shapes
        found["critic.norm"] = layout.get("norm", "none")
    return {f"algo.{key}": value for key, value in found.items() if key in known}
