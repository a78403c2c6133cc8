"""The actor of the policy-gradient methods, with or without memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array, Batch, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Spec
from rl_train.nets.factory import make_network
from rl_train.nets.gru import Gru
from rl_train.nets.inputs import Inputs
from rl_train.nets.network import Network
from rl_train.nets.policy import SavedPolicy
from rl_train.ops.actions import action_code
from rl_train.ops.distributions import Beta, Categorical, Distribution, Gaussian

# The cell's reward input, which no normaliser sees.
REWARD_CLIP = 10.0
# Its probability is 0 in float32. Infinity would make entropies NaN.
FORBIDDEN_LOGIT = -1e4


class StochasticActor(SavedPolicy):
    """Its extras are `params`, and with memory the `memory` and `previous` that it acted on."""

    kind = "stochastic"
    obeys_masks = True

    def __init__(
        self,
        spec: Spec,
        inputs: dict[str, Any],
        hidden: Sequence[int],
        beta: bool = False,
        log_std: float = 0.0,
        std_from_state: bool = False,
        memory: int = 0,
        sees_action: bool = False,
        sees_reward: bool = False,
        **mlp: Any,
    ) -> None:
        head = {"beta": beta, "log_std": log_std, "std_from_state": std_from_state}
        recurrence = {"memory": memory, "sees_action": sees_action, "sees_reward": sees_reward}
        super().__init__(spec, inputs=inputs, hidden=list(hidden), **head, **recurrence, **mlp)
        action = spec.action
        self.inputs = Inputs(spec.obs, **inputs)
        self.sees_action, self.sees_reward = sees_action, sees_reward
        self.action_code_size = action.code_size if sees_action else 0
        cell_inputs = self.inputs.size + self.action_code_size + sees_reward
        self.memory = Gru(cell_inputs, memory) if memory else None
        self.feature_size = self.inputs.size + memory

        self.distribution: Distribution = Categorical(action.choices)
        self.log_std = None
        self.std_from_state = std_from_state
        if action.continuous:
            self.distribution = Beta(action.size) if beta else Gaussian(action.size)
            self.log_std = None if beta else nn.Parameter(torch.full([action.size], float(log_std)))
        constant_std = self.log_std is not None and not std_from_state
        outputs = action.size if constant_std else self.distribution.size
        self.mlp = make_network([self.feature_size, *hidden, outputs], **mlp)
        is_simple = self.inputs.encoder is None and not (memory or std_from_state)
        self.acts_in_numpy = is_simple and self.mlp.runs_on_arrays

    @property
    def network(self) -> Network:
        return self.mlp

    def params(
        self, features: Tensor, twice_differentiable: bool = False, allowed: Tensor | None = None
    ) -> Tensor:
        out = self.mlp.plain(features) if twice_differentiable else self.mlp.forward(features)
        if self.log_std is None:
            return out if allowed is None else out.masked_fill(~allowed, FORBIDDEN_LOGIT)
        if not self.std_from_state:
            return torch.cat([out, self.log_std.expand_as(out)], -1)
        mean, raw_std = out.chunk(2, -1)
        return torch.cat([mean, self.log_std + (nn.functional.softplus(raw_std) + 1e-4).log()], -1)

    def features(self, x: Tensor, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One step of the memory: what the heads see, and the new state."""
        assert self.memory is not None
        state = self.memory.forward(torch.cat([x, previous], -1), state)
        return torch.cat([x, state], -1), state

    def previous(self, code: Tensor, reward: Tensor) -> Tensor:
        """The GRU's input from the step before."""
        if not self.sees_reward:
            return code
        return torch.cat([code, reward.clamp(-REWARD_CLIP, REWARD_CLIP).unsqueeze(-1)], -1)

    def action_code(self, action: Tensor) -> Tensor:
        return (
            action_code(action, self.spec.action) if self.sees_action else action[..., :0].float()
        )

    def initial(self, count: int) -> Columns:
        if self.memory is None:
            return {}
        sizes = {"memory": self.memory.size, "last_action": self.action_code_size}
        return {name: np.zeros((count, size), np.float32) for name, size in sizes.items() if size}

    def greedy_step(self, obs: Tensor, reward: Tensor, carry: Batch) -> tuple[Tensor, Batch]:
        params, state, _ = self._forward_step(obs, reward, carry)
        action = self.distribution.mode(params)
        return action, self._carry(state, action)

    def best(self, x: Tensor) -> Tensor:
        """The most likely action, from features that `inputs` has made."""
        return self.distribution.mode(self.params(x))

    def greedy(self, obs: Tensor) -> Tensor:
        params = self.params(self.inputs.forward(obs), allowed=self.spec.obs.allowed(obs))
        return self.distribution.mode(params)

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        if explore is not None and self.acts_in_numpy and self.anchor.is_cpu:
            on_array = self._params_on_array(timestep.obs)
            return PolicyOutput(
                self.distribution.sample(on_array, explore.rng), {}, {"params": on_array}
            )
        held = {
            name: self.tensor(carry[name] * ~timestep.first[:, None]) for name in self.initial(0)
        }
        params, state, extras = self._forward_step(
            self.tensor(timestep.obs), self.tensor(timestep.reward), held
        )
        if explore is None:
            action = self.distribution.mode(params).cpu().numpy()
        else:
            action = self.distribution.sample(params.cpu().numpy(), explore.rng)
        next_carry = {} if state is None else self._carry(state, self.tensor(action))
        return PolicyOutput(action, _arrays(next_carry), _arrays({"params": params, **extras}))

    def _params_on_array(self, obs: Array) -> Array:
        """`params` without torch, which would take most of a cheap task's step."""
        log_std, allowed = self.log_std, self.spec.obs.allowed(obs)
        out = self.mlp.on_array(self.inputs.on_array(obs))
        if log_std is None:
            return out if allowed is None else np.where(allowed, out, FORBIDDEN_LOGIT)
        return np.concatenate([out, log_std.detach().numpy()[None].repeat(len(out), 0)], 1)

    def _forward_step(
        self, obs: Tensor, reward: Tensor, carry: Batch
    ) -> tuple[Tensor, Tensor | None, Batch]:
        x, allowed = self.inputs.forward(obs), self.spec.obs.allowed(obs)
        if self.memory is None:
            return self.params(x, allowed=allowed), None, {}
        previous = self.previous(carry.get("last_action", x[:, :0]), reward)
        features, state = self.features(x, previous, carry["memory"])
        extras = {"memory": carry["memory"], "previous": previous}
        return self.params(features, allowed=allowed), state, extras

    def _carry(self, state: Tensor | None, action: Tensor) -> Batch:
        if state is None:
            return {}
        last_action = {"last_action": self.action_code(action)} if self.sees_action else {}
        return {"memory": state, **last_action}


def _arrays(tensors: Batch) -> Columns:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
