"""`init=` from a run with `env=none`, whose entries and action bounds were its dataset's."""

import copy
from typing import Any

import numpy as np
import torch

from rl_train.algos.flow_bc.policy import FlowPolicy
from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.core.spec import Actions, Spec
from rl_train.envs.config import EnvConfig
from rl_train.evaluation.transfer import matched_columns, require_actions_within
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.mlp import Mlp
from rl_train.nets.policy import SavedPolicy


@torch.no_grad()
def adapted(theirs: Any, spec: Spec, settings: EnvConfig) -> tuple[SavedPolicy, bool, bool]:
    """The same policy in the spaces of `spec`.

    Also whether its inputs and actions are as they were, which critics need, and whether its
    weights alone still give its actions.
    """
    require_actions_within(theirs.spec.action, spec.action)
    columns = matched_columns(theirs.spec.obs, spec.obs, settings)
    if len(columns) != spec.obs.mask.start:
        read = [key for key, where in spec.obs.keys.items() if where.start in columns]
        raise InputError(f"it reads only some entries. Set algo.actor.keys=[{','.join(read)}]")
    if theirs.spec.action.choices != spec.action.choices:
        raise InputError(f"its dataset had only the actions of {theirs.spec.action.space}")
    layout = copy.deepcopy(theirs.layout)
    layout["inputs"].pop("keys", None)
    with torch.random.fork_rng(devices=[]):
        policy = type(theirs)(spec, **layout)
    policy.load_state_dict(theirs.state_dict())
    if moved := bool((np.diff(columns) != 1).any()):
        _reorder(policy, columns.argsort())
    if not spec.action.continuous or theirs.spec.action.space == spec.action.space:
        return policy, not moved, True
    return policy, False, _rescale(policy, theirs.spec.action)


def _reorder(policy: Any, order: Array) -> None:
    """Input i takes the statistics and the weights of input `order[i]`."""
    inputs = policy.inputs
    pixels, latents = inputs.pixels, inputs.encoder.size if inputs.pixels else 0
    others = torch.from_numpy(order[pixels:] - pixels)
    is_plain = inputs.size == latents + len(others) and (pixels or inputs.encoder is None)
    if not (is_plain and isinstance(policy.mlp, Mlp)) or (order[:pixels] != range(pixels)).any():
        raise InputError(
            "its entries are in another order than the task's. Train it again under the task's "
            "names, with +env.demo_keys.ENTRY=NAME"
        )
    for statistic in inputs.normaliser.buffers() if inputs.normaliser else ():
        if statistic.ndim:
            statistic.copy_(statistic[..., others])
    weight = policy.mlp.layers(policy.mlp.flat)[0][0][:, latents : inputs.size]
    weight.copy_(weight[:, others])


def _rescale(policy: Any, before: Actions) -> bool:
    """Gives its actions their former values. False if no weight can, as after a tanh."""
    after = policy.spec.action
    radius = np.where(after.radius, after.radius, 1)
    gain, offset = (
        torch.tensor(one / radius, dtype=torch.float32)
        for one in (before.radius, before.centre - after.centre)
    )
    if isinstance(policy, FlowPolicy):
        policy.spread.mul_(gain.where(gain > 0, 1.0))
        policy.mean.mul_(gain).add_(offset)
    elif isinstance(policy.mlp, Mlp) and not isinstance(policy, DeterministicActor):
        weight, bias = policy.mlp.layers(policy.mlp.flat)[-1]
        weight.mul_(gain)
        bias.mul_(gain).add_(offset)
    else:
        best = policy.best
        policy.best = lambda x: gain * best(x) + offset
        policy.greedy = lambda obs: policy.best(policy.inputs.forward(obs))
        return False
    return True
