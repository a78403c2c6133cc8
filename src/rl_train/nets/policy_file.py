"""Policy files: weights, the layout that rebuilds the networks, and the task's spaces."""

from pathlib import Path
from typing import Any, NamedTuple

import torch

from rl_train.core.errors import InputError, RunError, describe
from rl_train.core.spec import Spec
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.registry import NotRegistered, registered_class
from rl_train.storage import migrations
from rl_train.storage.tree_file import POLICY_FORMAT, read_tree, write_tree


class PolicyFile(NamedTuple):
    policy: SavedPolicy
    env: dict[str, Any]  # id, kwargs, max_episode_steps and pixels of the task of its training


def save_policy(path: Path, policy: SavedPolicy, env: dict[str, Any], step: int) -> None:
    weights = policy.state_dict()
    for name, tensor in weights.items():
        if not tensor.isfinite().all():
            raise RunError(f"The policy's {name} is not finite at step {step}. Lower algo.lr.")
    tree = {
        "kind": policy.kind,
        "layout": policy.layout,
        "spaces": policy.own_spec.to_json(),
        "env": env,
        **({"env_state": policy.env_state} if policy.env_state else {}),
        "step": step,
        "weights": weights,
    }
    write_tree(path, "policy", POLICY_FORMAT, tree)


def read_policy(path: Path) -> PolicyFile:
    if not path.is_file():
        raise InputError(f"There is no policy at {path}. Name a run folder or a .safetensors file.")
    tree = read_tree(path, "policy", POLICY_FORMAT)
    cls = registered_class(str(tree.get("kind")))
    try:
        tree = migrations.policy(tree)
        spec = Spec.from_json(tree["spaces"])
        # Without memory first: a layout may claim sizes that the file's weights do not back.
        with torch.device("meta"):
            claimed = cls(spec, **tree["layout"]).state_dict()
        if _shapes(claimed) != _shapes(tree["weights"]):
            raise InputError("its weights do not match its layout")
        with torch.random.fork_rng(devices=[]):
            policy = cls(spec, **tree["layout"])
        policy.load_state_dict(tree["weights"])
        policy.env_state = dict(tree.get("env_state", {}))
        return PolicyFile(policy, dict(tree["env"]))
    except NotRegistered:
        raise
    except Exception as error:
        raise InputError(f"{path} is not a valid policy: {describe(error)}") from error


def _shapes(weights: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in weights.items()}
