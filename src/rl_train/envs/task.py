"""A task: how to make its environments, and what a short trial showed about them."""

import inspect
import os
from functools import cached_property
from typing import Any

import numpy as np

from rl_train.core.errors import InputError, RunError, describe
from rl_train.core.images import Pixels
from rl_train.core.protocols import Array, Start
from rl_train.core.rng import draw_seed, stream
from rl_train.core.spec import Spec
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.envs.fetch_stepper import with_fast_steps
from rl_train.envs.goal_rules import GoalRules
from rl_train.envs.make import AnyEnv, make_env
from rl_train.envs.opengl import choose_opengl
from rl_train.envs.rendered import Rendered
from rl_train.envs.settings import Entries, Env, Knowledge

TRIAL_EPISODES = 8
NEEDED_API = (
    "reset(*, seed, options) must return (observation, info), and step(action) must return "
    "(observation, reward, terminated, truncated, info), as in Gymnasium"
)


def make_stock_env(settings: Env, **kwargs: Any) -> AnyEnv:
    limit = {"max_episode_steps": settings.max_episode_steps} if settings.max_episode_steps else {}
    arguments = {**settings.kwargs, **limit, **kwargs}
    if not settings.pixels.render:
        return make_env(settings.id, **arguments)
    choose_opengl()
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return Rendered(make_env(settings.id, **{**arguments, "render_mode": "rgb_array"}), settings.id)


def make_training_env(settings: Env) -> AnyEnv:
    return with_fast_steps(make_stock_env(settings))


def is_goal_env(env: AnyEnv, spec: Spec) -> bool:
    return spec.obs.goal_space is not None and env.has_wrapper_attr("compute_reward")


class Task:
    def __init__(self, settings: Env, seed: int, env: AnyEnv | None = None) -> None:
        self.settings = settings
        self.trial_rng = stream(seed, "trial")
        env = env or make_stock_env(settings)
        self.spec = Spec(env.observation_space, env.action_space, settings.pixels)
        if settings.pixels != Pixels() and not self.spec.obs.images:
            raise InputError(
                f"env.pixels needs images, and env={settings.name or settings.id} observes "
                f"{env.observation_space}. Use env.pixels.render=true to observe what it draws."
            )
        # What the author knows of the task's own observation is not true of its pictures.
        self.knowledge = Knowledge() if settings.pixels.render else settings.knowledge
        # For parts that need to look at the task. Never used for collecting.
        self.spare = FlatEnv(env, self.spec)
        self.horizon: int | None = env.spec.max_episode_steps if env.spec else None
        _require_gymnasium_api(env, settings.id, draw_seed(self.trial_rng))
        self._trial = self._try_out(TRIAL_EPISODES if is_goal_env(env, self.spec) else 1)
        self.has_cost = any("cost" in outcome.info for outcome in self._trial)

    @cached_property
    def goals(self) -> GoalRules | None:
        if not is_goal_env(self.spare.env, self.spec) or not self._trial:
            return None
        seen = np.stack([outcome.obs for outcome in self._trial])
        infos = np.array([outcome.info for outcome in self._trial], object)
        paid = np.array([outcome.reward for outcome in self._trial])
        return GoalRules(self.spare.env, self.spec.obs, seen, paid, infos)

    def traits(self) -> set[str]:
        action = self.spec.action
        found = {
            "continuous": action.continuous,
            "bounded": action.bounded,
            "discrete": len(action.choices) == 1,
            "searchable": len(action.choices) == 1 or (action.continuous and action.bounded),
            "images": bool(self.spec.obs.images),
            "vectors": not self.spec.obs.images,
            "cost": self.has_cost,
            "goals": self.goals is not None,
            "box_goals": self.goals is not None and self.goals.are_points,
            "settable_goal": self.goals is not None and self._goal_can_be_set(),
        }
        return {trait for trait, holds in found.items() if holds}

    def flat_indices(self, entries: Entries) -> list[int]:
        obs = self.spec.obs
        state, achieved, desired = (
            range(obs.pixels, obs.achieved.start if obs.goal_space else obs.size),
            range(obs.size)[obs.achieved],
            range(obs.size)[obs.desired],
        )
        try:
            in_goals = [goal[index] for goal in (achieved, desired) for index in entries.goal]
            return [state[index] for index in entries.observation] + in_goals
        except IndexError:
            raise InputError(
                f"env.knowledge names entries ({entries}) beyond this task's {len(state)} "
                f"observation and {len(desired)} goal entries."
            ) from None

    def ignored_inputs(self) -> list[int]:
        return self.flat_indices(self.knowledge.irrelevant) if self.settings.features else []

    def draw_starts(self, rng: np.random.Generator, count: int) -> tuple[list[int], Array]:
        """Reset seeds, and the first observation that each gives."""
        seeds = [draw_seed(rng) for _ in range(count)]
        return seeds, np.stack([self.spare.reset(Start(seed)) for seed in seeds])

    def close(self) -> None:
        self.spare.env.close()

    def _try_out(self, episodes: int) -> list[Outcome]:
        outcomes = []
        for action in self.spec.action.random(self.trial_rng, episodes):
            try:
                self.spare.reset(Start(draw_seed(self.trial_rng)))
                outcome = self.spare.step(action)
            except Exception as error:
                if isinstance(error, ValueError) and "to unpack" in str(error):
                    raise InputError(f"env={self.settings.id}: {NEEDED_API}.") from error
                raise RunError(f"{describe(error)}, at the first step of an episode") from error
            outcomes.append(outcome._replace(info=dict(outcome.info)))
        return outcomes

    def _goal_can_be_set(self) -> bool:
        env = self.spare.env
        if not (env.has_wrapper_attr("set_goal") or hasattr(env.unwrapped, "goal")):
            return False
        # A `goal` attribute may be a mere record, so see whether the task follows it.
        goal = self._trial[1].obs[self.spec.obs.achieved]
        try:
            self.spare.reset(Start(draw_seed(self.trial_rng), goal))
            outcome = self.spare.step(self.spec.action.random(self.trial_rng, 1)[0])
        except (AttributeError, TypeError, ValueError):
            return False
        return bool(np.allclose(outcome.obs[self.spec.obs.desired], goal, atol=1e-5))


def _require_gymnasium_api(env: AnyEnv, env_id: str, seed: int) -> None:
    parameters = inspect.signature(env.unwrapped.reset).parameters.values()
    takes_seed = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
    result = env.reset(seed=seed) if takes_seed else None
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise InputError(f"env={env_id} follows the old gym interface: {NEEDED_API}.")
