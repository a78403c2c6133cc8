"""Model-predictive control, batched over environments, candidates and ensemble members."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl_train.accel.compiled_function import CompiledFunction
from rl_train.core.errors import InputError
from rl_train.core.noise import Noise
from rl_train.core.protocols import Batch, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.schedule import PerStep
from rl_train.core.spec import Spec
from rl_train.envs.task import Task
from rl_train.models.config import SEARCHES, CemConfig, SequenceSearchConfig, ShootingConfig
from rl_train.models.endings import TaskEnding
from rl_train.models.ensemble import Draws, Ensemble
from rl_train.models.simulator import (
    ModelStep,
    Simulator,
    model_step,
    require_rewards_without_info,
    step_given,
    with_task_ending,
    with_task_reward,
)
from rl_train.models.value_iteration import BATCH_SIZE, MAX_GAMMA, ValueIteration
from rl_train.nets.control import Control, normal
from rl_train.nets.critics import make_critics
from rl_train.nets.exploration import Exploring
from rl_train.nets.policy import SavedPolicy, acting_rng
from rl_train.nets.registry import registered_class
from rl_train.nets.state_value import StateValue
from rl_train.ops import trajectory_search as search
from rl_train.replay.build import side_loader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring


def build(config: ShootingConfig, run: Wiring) -> None:
    control, simulator = run.require(Control), run.require(Simulator)
    ensemble, rules = simulator.ensemble, run.task.goals
    require_rewards_without_info(run.task, f"planner={config.name}")
    if control.actor is not None and (
        control.actor.inputs.columns is not None or hasattr(control.critics, "inputs")
    ):
        raise InputError(
            f"planner={config.name} acts on the whole observation. Set algo.actor.keys=all and "
            "algo.critic.keys=all, or planner=none."
        )
    reward = "learned" if rules is None else "distance" if rules.reward_range else "task"
    if config.after_terminations().terminal_value and control.critics is None:
        gamma = min(control.gamma, MAX_GAMMA)
        value = StateValue(run.spec.obs.size, ensemble.layout["hidden"], gamma)
        control = control._replace(state_value=value.to(run.device.where))
    settings = config.model_dump(exclude={"name"})
    layout = config.method, settings, reward, ensemble.layout, Planner.describe(control)
    planner = Planner(run.spec, *layout, simulator.ending is not None).to(run.device.where)
    # It borrows the networks that are being trained, in place of the ones that it made.
    planner.model, planner.actor, planner.critics = ensemble, control.actor, control.critics
    planner.state_value = control.state_value
    planner.open_task = partial(Task, run.task.settings, 0)
    run.policy, run.behaviour = planner, Exploring(planner, run.spec, control.noise)
    if control.state_value is not None:
        learner = ValueIteration(
            control.state_value, planner.step, planner.uses_value, run.rng("value")
        )
        schedule = PerStep(1, control.noise.random_steps)
        run.trainers["value"] = Trainer(learner, side_loader(run, "value", BATCH_SIZE), schedule)


class Planner(SavedPolicy):
    """Holds all that it plans with. `payment` is the reward: `learned`, `distance` or `task`."""

    kind = "planner"
    plans = is_deterministic = True

    def __init__(
        self,
        spec: Spec,
        method: str,
        settings: dict[str, Any],
        payment: str,
        model: dict[str, Any],
        control: dict[str, Any],
        task_ends: bool = False,
    ) -> None:
        outcomes = {"payment": payment, "task_ends": task_ends, "model": model}
        super().__init__(spec, method=method, settings=settings, control=control, **outcomes)
        self.settings, self.payment = SEARCHES[method](**settings), payment
        self.task_ends, self.asks_task = task_ends, task_ends or payment == "task"
        self.model = Ensemble(**model)
        self.compiled = CompiledFunction("model rollout")
        self.actor = self.critics = None
        self.state_value = StateValue(**control["value"]) if "value" in control else None
        if "actor" in control:
            self.actor = registered_class(control["actor_kind"])(spec, **control["actor"])
            self.critics = make_critics(**control["critics"])

    @staticmethod
    def describe(control: Control) -> dict[str, Any]:
        """`control` as a layout."""
        noise = {"sigma": control.noise.sigma, "epsilon": control.noise.epsilon}
        layout = {"gamma": control.gamma, "reward_scale": control.reward_scale, "noise": noise}
        if control.state_value is not None:
            return {**layout, "value": control.state_value.layout}
        if control.actor is None or control.critics is None:
            return layout
        actor = {"actor_kind": control.actor.kind, "actor": control.actor.layout}
        return {**layout, **actor, "critics": control.critics.layout}

    @property
    def control(self) -> Control:
        given = self.layout["control"]
        noise = Noise(**given["noise"])
        networks = self.actor, self.critics, self.state_value
        return Control(given["gamma"], noise, given["reward_scale"], *networks)

    @cached_property
    def task(self) -> Any:
        return self.open_task()

    @cached_property
    def ending(self) -> TaskEnding | None:
        return TaskEnding(self.task) if self.task_ends else None

    def __getstate__(self) -> dict[str, Any]:
        """A copy, perhaps in a worker, opens the task for itself."""
        state = super().__getstate__()
        return {key: value for key, value in state.items() if key not in ("task", "ending")}

    def initial(self, count: int) -> Columns:
        if not isinstance(s := self.settings, SequenceSearchConfig):
            return {}
        shape, kept = (s.horizon, self.spec.action.size), int(s.kept_share * s.candidates)
        elites = {"elites": np.zeros((count, kept, *shape), np.float32)} if kept else {}
        return {"plan": np.zeros((count, *shape), np.float32), **elites}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        rng, obs = acting_rng(timestep, explore), self.tensor(timestep.obs)
        if not self.model.is_fitted:
            if self.actor is not None:
                return PolicyOutput(self.actor.act(timestep, {}, explore).action, carry, {})
            return PolicyOutput(self.spec.action.random(rng, len(obs)), carry, {})
        with self.model.unchanging():
            if not isinstance(s := self._settings_now(), SequenceSearchConfig):
                return PolicyOutput(self._shoot(obs, rng).cpu().numpy(), carry, {})
            warm = {k: self.tensor(carry[k])[..., : s.horizon, :].clone() for k in self.initial(0)}
            for sequences in warm.values():
                sequences[self.tensor(timestep.first)] = 0
            found = self._optimise(s, obs, warm, rng)
        plans = {"plan": found.mean}
        if "elites" in warm:
            plans["elites"] = found.best(warm["elites"].shape[1])
        shifted = np.arange(1, self.settings.horizon + 1).clip(max=s.horizon - 1)
        carry = {name: plan.cpu().numpy().take(shifted, -2) for name, plan in plans.items()}
        return PolicyOutput(found.mean[:, 0].cpu().numpy(), carry, {})

    def step(self, obs: Tensor, action: Tensor, rng: np.random.Generator) -> ModelStep:
        return self._paid(model_step(self.model, obs, action, rng, self.settings.sample))

    def uses_value(self) -> bool:
        return self.model.is_fitted and self._settings_now().terminal_value > 0

    def _settings_now(self) -> ShootingConfig:
        """A body that can fall does so in any long plan, which has no feedback."""
        has_ended = self.model.has_seen_endings
        return self.settings.after_terminations() if has_ended else self.settings

    def _paid(self, step: ModelStep) -> ModelStep:
        if self.payment == "distance":
            gap = step.obs[:, self.spec.obs.achieved] - step.obs[:, self.spec.obs.desired]
            return ModelStep(step.obs, -gap.norm(dim=-1), torch.zeros_like(step.reward))
        step = with_task_ending(step, self.ending)
        return with_task_reward(step, self.task.goals) if self.payment == "task" else step

    def _shoot(self, obs: Tensor, rng: np.random.Generator) -> Tensor:
        """The first action of the best of the exploring policy's rollouts. One starts greedily."""
        control, count = self.control, self.settings.candidates
        assert self.actor is not None
        first = control.explore(obs.repeat_interleave(count, 0), rng).view(len(obs), count, -1)
        first[:, 0] = self.actor.greedy(obs)

        def advance(time: int, at: Tensor) -> ModelStep:
            return self.step(at, control.explore(at, rng) if time else self._rows(first), rng)

        return search.best_of(first, self._returns(self.settings, obs, advance))

    def _optimise(
        self, s: SequenceSearchConfig, obs: Tensor, warm: Batch, rng: np.random.Generator
    ) -> search.Search:
        def score(candidates: Tensor) -> Tensor:
            if s.compile and not self.asks_task:  # a task's own rules are NumPy's
                pairs = zip(obs.split(1), candidates.split(1), strict=True)
                return torch.cat([self._compiled_returns(s, *pair, rng) for pair in pairs])
            sequences = self._rows(candidates)
            return self._returns(s, obs, lambda time, at: self.step(at, sequences[:, time], rng))

        mean, elites = warm["plan"], warm.get("elites")
        white = normal(rng, (s.iterations, len(obs), s.candidates, *mean.shape[1:]), obs)
        noises = s.spread * search.smoothed(white, s.correlation)
        # Wide draws find a new plan, and narrow ones refine a good one that wide ones would blur.
        powers = torch.linspace(1, 0, s.candidates, device=obs.device)
        noises *= s.min_spread_share ** powers[:, None, None]
        noises[:, :, 0] = 0  # the plan so far is a candidate too
        if isinstance(s, CemConfig):
            weigh = partial(search.elite_weights, elites=s.elites)
            return search.refine(score, weigh, mean, noises, given=elites)
        weigh = partial(search.path_integral_weights, temperature=s.temperature)  # type: ignore[attr-defined]
        return search.refine(score, weigh, mean, noises, min_std=None, given=elites)

    def _compiled_returns(
        self, s: ShootingConfig, obs: Tensor, candidates: Tensor, rng: np.random.Generator
    ) -> Tensor:
        """For one environment, so that one compiled function serves any number of them."""
        sequences = self._rows(candidates)
        steps = [self.model.draw(len(sequences), rng, s.sample) for _ in range(s.horizon)]
        given = {"obs": obs, "sequences": sequences}
        for name in ("order", "noise") if s.sample else ("order",):
            given[name] = torch.stack([getattr(draws, name) for draws in steps])
        return self.compiled(partial(self._returns_given, s), given)

    def _returns_given(self, s: ShootingConfig, given: Batch) -> Tensor:
        def advance(time: int, at: Tensor) -> ModelStep:
            draws = Draws(given["order"][time], given["noise"][time] if "noise" in given else None)
            return self._paid(step_given(self.model, at, given["sequences"][:, time], draws))

        with self.model.unchanging():  # anew, since the graph must read the weights themselves
            return self._returns(s, given["obs"], advance)

    def _rows(self, candidates: Tensor) -> Tensor:
        """`[envs, candidates, ...]` as one row for each particle."""
        return candidates.flatten(0, 1).repeat_interleave(self.settings.particles, 0)

    def _returns(
        self, s: ShootingConfig, start: Tensor, advance: Callable[[int, Tensor], ModelStep]
    ) -> Tensor:
        """`[envs, candidates]`, each the mean over its particles."""
        control = self.control
        obs = start.repeat_interleave(s.candidates * s.particles, 0)
        total, weight = obs.new_zeros(len(obs)), obs.new_ones(len(obs))
        for time in range(s.horizon):
            obs, reward, end_chance = advance(time, obs)
            total.addcmul_(weight, reward)
            weight = weight * control.gamma * (1 - end_chance)
        if s.terminal_value:
            total.addcmul_(weight, control.value(obs), value=s.terminal_value)
        return total.view(len(start), s.candidates, s.particles).mean(-1)
