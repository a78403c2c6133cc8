"""The acting side of a method."""

import copy
import zlib
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array, Batch, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Spec
from rl_train.nets.inputs import Inputs


class Policy(nn.Module):
    """Chooses flat actions (see `core.spec.Actions`) for several environments at once.

    Acting changes nothing in the policy. Its memory is the carry, which the caller owns and which
    the policy clears where `timestep.first`; its randomness is `explore.rng`.
    """

    # Whether each action takes a search. If so it acts on the device, in many episodes at once.
    plans = False

    def initial(self, count: int) -> Columns:
        return {}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        """Called without gradients. With no `explore`, the greedy action."""
        raise NotImplementedError


PolicyT = TypeVar("PolicyT", bound=Policy)


def for_acting(policy: PolicyT) -> PolicyT:
    """`policy`, or a copy on the CPU, where a few rows take less than a trip to a GPU."""
    on_cpu = all(parameter.is_cpu for parameter in policy.parameters())
    if on_cpu or any(getattr(part, "plans", False) for part in policy.modules()):
        return policy
    return copy.deepcopy(policy).cpu()


class SavedPolicy(Policy):
    """A policy that a file can hold: `cls(spec, **layout)` plus its weights rebuilds it.

    The file names a `kind` from the registry, never a module, so loading imports nothing new.
    """

    kind: ClassVar[str]
    anchor: Tensor
    # Whether it acts by the task's own functions. Whoever loads it then sets `open_task`.
    asks_task = False
    obeys_masks = False
    is_deterministic = False  # if so, it has no distribution to sample from
    open_task: Callable[[], Any]

    def __init__(self, spec: Spec, **layout: Any) -> None:
        super().__init__()
        self.spec = spec
        self.layout = layout
        self.env_state: dict[str, Any] = {}  # of the task as it trained, which evaluations take on
        self.register_buffer("anchor", torch.zeros(0), persistent=False)

    @property
    def own_spec(self) -> Spec:
        """With just the entries that it reads, which are all that its file asks for."""
        return self.spec.only((self.layout.get("inputs") or {}).get("keys"))

    def greedy(self, obs: Tensor) -> Tensor:
        """The greedy action, in torch alone. Enough for a policy without memory."""
        raise NotImplementedError

    def greedy_step(self, obs: Tensor, reward: Tensor, carry: Batch) -> tuple[Tensor, Batch]:
        """`greedy` for any policy. An episode's first step takes `initial` and a reward of 0."""
        return self.greedy(obs), carry

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        return PolicyOutput(self.greedy(self.tensor(timestep.obs)).cpu().numpy(), carry, {})

    def tensor(self, array: Array) -> Tensor:
        """`array` on this policy's device."""
        return torch.from_numpy(array).to(self.anchor.device)


def acting_rng(timestep: TimeStep, explore: Explore | None) -> np.random.Generator:
    """Outside training, the stream is seeded by the observations, so that evaluations repeat."""
    return explore.rng if explore else np.random.default_rng(zlib.crc32(timestep.obs.tobytes()))


class RandomPolicy(SavedPolicy):
    """Uniform actions. Outside training, the episode's first observation seeds the stream."""

    kind = "random"
    obeys_masks = True

    def __init__(self, spec: Spec, inputs: dict[str, Any] | None = None) -> None:
        """With `inputs`, it carries an encoder for other runs to load."""
        super().__init__(spec, inputs=inputs)
        self.inputs = None if inputs is None else Inputs(spec.obs, **inputs)

    def initial(self, count: int) -> Columns:
        return {"seed": np.zeros(count, np.int64)}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        if explore is not None:
            return PolicyOutput(self._uniform(timestep.obs, explore.rng), carry, {})
        seed = (
            carry["seed"]
            + 1
            + timestep.obs.view(np.uint32).sum(-1, dtype=np.int64) * timestep.first
        )
        action = self._uniform(timestep.obs, np.random.default_rng(seed))
        return PolicyOutput(action, {"seed": seed}, {})

    def _uniform(self, obs: Array, rng: np.random.Generator) -> Array:
        actions = self.spec.action
        return actions.within(self.spec.obs.allowed(obs), actions.random(rng, len(obs)), rng)
