"""`init=`: a new run's first weights, from an earlier run or a policy file."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rl_train.algos.flow_bc.policy import FlowPolicy
from rl_train.config.overrides import as_override_value
from rl_train.core.errors import InputError
from rl_train.core.network_config import NetworkConfig
from rl_train.core.rng import stream
from rl_train.envs.make import NO_ENV
from rl_train.evaluation.loading import open_policy
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.mlp import Mlp
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.stochastic import StochasticActor
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.folder import CHECKPOINTS
from rl_train.training.adapting import adapted
from rl_train.training.distillation import distil
from rl_train.training.run import Run
from rl_train.wiring.wiring import MAIN

# Choices that leave the weights' meaning as it is.
SEARCH = ("simulations", "candidates", "gamma", "plan")
HARMLESS = ("init", "output_scale", "log_std", "dropout", "flow_steps", *SEARCH)
HARMLESS_INPUTS = ("keys", "clip", "min_std", "shift", "sub_pixel")
# What a learner keeps besides its policy that is worth taking over.
CARRIED = ("critic", "critics", "v", "state_value", "reward_scaler", "popart")
ACTS_BY_VALUES = ("action_values", "muzero")
NAMED_IN_SETTINGS = {
    "embedding.size": "embedding",
    "embedding.activation": "critic_activation",
    "sees_action": "previous_action",
    "sees_reward": "previous_reward",
}
ACTORS = (DeterministicActor, StochasticActor)

log = logging.getLogger(__name__)


def warm_start(run: Run, source: Path) -> str:
    """Returns a note for the opening panel. Only reads `source`."""
    (theirs, env), ours = open_policy(source), run.policy
    keeps_critics = is_exact = True
    if env.get("id") == NO_ENV:
        try:
            theirs, keeps_critics, is_exact = adapted(theirs, ours.own_spec, run.task.settings)
        except InputError as misfit:
            raise InputError(f"init={source} does not fit this task: {misfit}.") from misfit
    _require_same_spaces(source, theirs, ours)
    _require_same_networks(source, theirs, ours)
    taken = ["policy"]
    if theirs.kind == ours.kind and is_exact:
        _load(source, ours, theirs.state_dict())
    elif not (_copy_actor(source, theirs, ours) and is_exact):
        if not run.task.is_simulated:
            raise InputError(
                f"init={source} has another kind of actor or other action bounds, and fitting to "
                "it takes a simulator, which env=none lacks."
            )
        error = distil(theirs, ours, run.task, stream(run.seed, "init"))
        taken = [f"policy, distilled to within {error:.2g} of its actions"]
    if (trainer := run.trainers.get(MAIN)) is None:
        return f"init: {taken[0]}"
    learner = trainer.learner
    has_critics = keeps_critics and source.is_dir() and theirs.kind == ours.kind
    if has_critics and _take_critics(source, learner):
        taken.append("critics")
    learner.reset_targets()
    return f"init: {' and '.join(taken)}"


def _require_same_spaces(source: Path, theirs: SavedPolicy, ours: SavedPolicy) -> None:
    def observed(policy: SavedPolicy) -> tuple[Any, ...]:
        obs = policy.own_spec.obs
        return obs.keys, obs.mask.start  # bounds play no part in acting

    if observed(theirs) != observed(ours):
        raise InputError(
            f"init={source} has the observation space {theirs.spec.obs.space}, and this task has "
            f"{ours.own_spec.obs.space}. They must match, and so must env.pixels, "
            "algo.actor.keys and algo.inputs.history."
        )
    if theirs.spec.to_json()["action"] != ours.spec.to_json()["action"]:
        raise InputError(
            f"init={source} has the action space {theirs.spec.action.space}, and this task has "
            f"{ours.spec.action.space}."
        )


def _require_same_networks(source: Path, theirs: SavedPolicy, ours: SavedPolicy) -> None:
    """Weights of the right shape can still mean something else, as under another activation."""
    sides = [ours] if isinstance(theirs, FlowPolicy) else [theirs, ours]
    converts = all(isinstance(p, ACTORS) and not p.initial(1) for p in sides)
    if theirs.kind != ours.kind and not converts:
        raise InputError(
            f"init={source} holds a policy of the kind {theirs.kind}, and this algorithm trains "
            f"one of the kind {ours.kind}. Only actors without memory change their kind."
        )
    there, here = _shape(theirs.layout), _shape(ours.layout)
    keys = sorted(there.keys() | here.keys())
    if theirs.kind != ours.kind:  # distilling does the rest
        keys = [key for key in keys if key.startswith("inputs.")]
    differing = [key for key in keys if (there.get(key) or None) != (here.get(key) or None)]
    if differing:
        network = "critic" if theirs.kind in ACTS_BY_VALUES else "actor"
        told = " ".join(_as_setting(key, there.get(key), network) for key in differing)
        raise InputError(f"init={source} has other networks than this run. It had {told}")


def _as_setting(key: str, value: Any, network: str) -> str:
    if key == "inputs.ignored":
        return f"env.features={as_override_value(bool(value))}"
    if key == "beta":
        return f"algo.distribution={'beta' if value else 'gaussian'}"
    if key == "memory" and not value:
        return "algo.recurrent=false"
    if key == "memory":
        return f"algo.recurrent=true algo.memory={value}"
    key = NAMED_IN_SETTINGS.get(key, key)
    if key in NetworkConfig.model_fields and key != "hidden":
        value = NetworkConfig.model_fields[key].default if value is None else value
        return f"algo.{network}.{key}={as_override_value(value)}"
    return f"algo.{key.replace('inputs.encoder', 'encoder')}={as_override_value(value)}"


def _shape(layout: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in layout.items():
        if isinstance(value, Mapping) and key not in ("kwargs", *HARMLESS):
            found |= _shape(value, f"{prefix}{key}.")
        elif key not in (*HARMLESS, *HARMLESS_INPUTS):
            found[prefix + key] = list(value) if isinstance(value, tuple) else value
    return found


def _load(source: Path, module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    if _sizes(module.state_dict()) != _sizes(weights):
        raise InputError(f"init={source} has weights of other shapes than this run's policy.")
    module.load_state_dict(weights)


@torch.no_grad()
def _copy_actor(source: Path, theirs: Any, ours: Any) -> bool:
    """What two kinds of actor have in common. Returns whether they now act alike."""
    _load(source, ours.inputs, theirs.inputs.state_dict())
    pair = theirs, ours
    if not all(
        isinstance(p, ACTORS) and isinstance(p.mlp, Mlp) and p.mlp.is_plain for p in pair
    ) or any(theirs.layout.get(key) != ours.layout.get(key) for key in ("hidden", "activation")):
        return False
    their_layers, our_layers = (policy.mlp.layers(policy.mlp.flat) for policy in (theirs, ours))
    for number, layers in enumerate(zip(their_layers, our_layers, strict=True), 1):
        kept = ours.spec.action.size if number == len(our_layers) else None
        for their_part, our_part in zip(*layers, strict=True):  # the weight, then the bias
            our_part[..., :kept] = their_part[..., :kept]
    return all(isinstance(policy, DeterministicActor) for policy in pair)  # tanh ends both


def _take_critics(source: Path, learner: Any) -> bool:
    state = load_checkpoint(source / CHECKPOINTS)
    saved = state["parts"].get(f"jobs/{MAIN}", {}).get("learner", {}) if state else {}
    names = [name for name in CARRIED if name in saved and hasattr(learner, name)]
    for name in names:
        if _sizes(getattr(learner, name).state_dict()) != _sizes(saved[name]):
            log.warning("The critics of init=%s have another shape, so these start afresh.", source)
            return False
    for name in names:
        getattr(learner, name).load_state_dict(saved[name])
    return bool(names)


def _sizes(state: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.shape for name, value in state.items() if isinstance(value, Tensor)}
