"""Refusing, before training, a policy that its file would not give back."""

import json

import numpy as np
import torch

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array, TimeStep
from rl_train.nets.policy import SavedPolicy, for_acting
from rl_train.nets.registry import registered_class

PROBES = 4
# A saved policy never calls these, so a subclass that changes only them loads as its base.
TRAINING_ONLY = {"sample", "draw", "step_size"}
REMEDY = (
    "Put @register_policy, from rl_train.extend, above a class of your own, and keep the arguments "
    "that rebuild it in `self.layout`."
)


def require_round_trip(policy: SavedPolicy) -> None:
    for part in policy.modules():  # a planner holds an actor
        if isinstance(part, SavedPolicy):
            _require_same_methods(part)
            if not part.plans:
                _require_same_actions(part)


def _require_same_methods(policy: SavedPolicy) -> None:
    lineage, loaded_as = type(policy).__mro__, registered_class(policy.kind)
    changed = {
        name
        for cls in lineage
        if cls not in loaded_as.__mro__
        for name in vars(cls)
        if hasattr(loaded_as, name) and not name.startswith("__")
    } - TRAINING_ONLY
    if changed:
        raise InputError(
            f"{type(policy).__name__} would be loaded as {loaded_as.__name__}, without its own "
            f"{', '.join(sorted(changed))}. {REMEDY}"
        )


def _require_same_actions(policy: SavedPolicy) -> None:
    name = type(policy).__name__
    try:
        with torch.random.fork_rng(devices=[]):
            obs = np.random.default_rng(0).random((PROBES, policy.spec.obs.size), np.float32)
            expected = _actions(for_acting(policy), obs)
            layout = json.loads(json.dumps(policy.layout))
            loaded = registered_class(policy.kind)(policy.own_spec, **layout)
            loaded.load_state_dict(policy.state_dict())
            actions = _actions(loaded, obs[:, policy.spec.obs.columns_of(loaded.spec.obs)])
    except Exception as error:
        raise InputError(
            f"{name} cannot be saved, loaded and played ({describe(error)}). {REMEDY}"
        ) from error
    if not np.allclose(actions, expected, atol=1e-6):
        raise InputError(f"{name} would act differently once saved and loaded. {REMEDY}")


@torch.no_grad()
def _actions(policy: SavedPolicy, obs: Array) -> Array:
    timestep = TimeStep(obs, np.ones(PROBES, bool), np.zeros(PROBES, np.float32))
    return policy.act(timestep, policy.initial(PROBES), None).action
