"""TD-MPC2's planner: MPPI in the latent model, with a policy prior and a terminal value."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl_train.accel.compiled_function import CompiledFunction
from rl_train.algos.tdmpc2.config import LatentSearchConfig
from rl_train.core.protocols import Batch, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Spec
from rl_train.nets.control import normal
from rl_train.nets.policy import SavedPolicy, acting_rng
from rl_train.nets.world_model import PolicyPrior, WorldModel
from rl_train.ops import trajectory_search as search

MIN_STD, MAX_STD = 0.05, 2.0


class LatentPlanner(SavedPolicy):
    kind = "latent_planner"
    plans = True

    def __init__(
        self,
        spec: Spec,
        inputs: dict[str, Any],
        hidden: Sequence[int],
        latent: int,
        heads: dict[str, Any],
        gamma: float,
        plan: dict[str, Any],
        **mlp: Any,
    ) -> None:
        shape = {"inputs": inputs, "hidden": list(hidden), "latent": latent}
        super().__init__(spec, **shape, heads=heads, gamma=gamma, plan=plan, **mlp)
        self.gamma, self.settings = gamma, LatentSearchConfig(**plan)
        self.actor = PolicyPrior(spec, inputs, hidden, latent, **mlp)
        self.model = WorldModel(latent, spec.action.size, hidden, **heads, **mlp)
        self.compiled = CompiledFunction("model rollout")

    @property
    def inputs(self) -> Any:
        return self.actor.inputs

    def initial(self, count: int) -> Columns:
        return {"plan": np.zeros((count, self.settings.horizon, self.spec.action.size), np.float32)}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        s, rng = self.settings, acting_rng(timestep, explore)
        z = self.actor.encode(self.tensor(timestep.obs))
        warm = self.tensor(carry["plan"] * ~timestep.first[:, None, None])
        noises = MAX_STD * normal(rng, (s.iterations, len(z), s.candidates, *warm.shape[1:]), z)
        weigh = partial(search.elite_softmax_weights, elites=s.elites, temperature=s.temperature)
        score, proposed = partial(self._score, z, rng), self._proposals(z, rng)
        found = search.refine(score, weigh, warm, noises, MIN_STD, proposed)

        # One elite, drawn by its weight: the mean of two good plans may be a bad one.
        gumbel = self.tensor(rng.gumbel(size=found.weights.shape).astype(np.float32))
        action = search.best_of(found.candidates, found.weights.log() + gumbel)[:, 0]
        if explore is not None and s.explores:
            std = search.weighted_std(found.candidates, found.weights, found.mean)[:, 0]
            action = action + std.clamp(min=MIN_STD) * normal(rng, action.shape, z)
        plan = torch.cat([found.mean[:, 1:], torch.zeros_like(warm[:, :1])], 1).cpu().numpy()
        return PolicyOutput(action.nan_to_num().clamp(-1, 1).cpu().numpy(), {"plan": plan}, {})

    def _proposals(self, z: Tensor, rng: np.random.Generator) -> Tensor | None:
        """The policy prior's action sequences, `[envs, candidates, horizon, action]`."""
        s = self.settings
        if not s.prior_candidates:
            return None
        actions: list[Tensor] = []
        z = z[:, None].expand(-1, s.prior_candidates, -1)
        for noise in normal(rng, (s.horizon, *z.shape[:2], self.spec.action.size), z):
            if actions:
                z = self.model.dynamics.forward(torch.cat([z, actions[-1]], -1))
            actions.append(self.actor.draw(z, noise)[0])
        return torch.stack(actions, 2)

    def _score(self, z: Tensor, rng: np.random.Generator, candidates: Tensor) -> Tensor:
        noise = normal(rng, candidates[:, :, 0].shape, z)
        pair = self.tensor(rng.permutation(self.model.critics.members or 1)[:2])
        given = {"z": z, "candidates": candidates, "noise": noise}
        if not self.settings.compile:
            return self._returns({**given, "pair": pair})
        # An environment at a time, so that one compiled function serves any number of them.
        each = ({name: x[env, None] for name, x in given.items()} for env in range(len(z)))
        return torch.cat([self.compiled(self._returns, {**one, "pair": pair}) for one in each])

    def _returns(self, given: Batch) -> Tensor:
        """`[envs, candidates]`: discounted rewards, then the mean value by a pair of critics."""
        model, candidates = self.model, given["candidates"]
        z = given["z"][:, None].expand(-1, candidates.shape[1], -1)
        total, weight = z.new_zeros(z.shape[:2]), z.new_ones(z.shape[:2])
        for action in candidates.unbind(2):
            z_action = torch.cat([z, action], -1)
            reward, end = model.reward_and_end(z_action)
            total = total + weight * model.expected(reward)
            weight = weight * self.gamma * (-end).sigmoid()
            z = model.dynamics.forward(z_action)
        last = torch.cat([z, self.actor.draw(z, given["noise"])[0]], -1)
        values = model.expected(model.critics.forward(last, frozen=True))
        return total + weight * values.index_select(0, given["pair"]).mean(0)
