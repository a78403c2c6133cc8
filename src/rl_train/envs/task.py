"""A task: how to make its environments, and what a short trial showed about them."""

import inspect
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from rl_train.core.errors import InputError, RunError, describe
from rl_train.core.images import Pixels
from rl_train.core.protocols import Array, Columns, Start
from rl_train.core.rng import draw_seed, stream
from rl_train.core.spec import MASK_KEY, Masked, Spec
from rl_train.envs.adapters.hand_poses import correct_batched_distance
from rl_train.envs.adapters.normalised import (
    refuse_normalised_members,
    refuse_normalised_observations,
)
from rl_train.envs.config import Entries, EnvConfig, Knowledge
from rl_train.envs.contract import NEEDED_API, OldInterface
from rl_train.envs.episode import FlatEnv
from rl_train.envs.generators import OwnGenerators, cached_normal_kept
from rl_train.envs.goals.rules import GoalRules
from rl_train.envs.goals.scale import success_radius
from rl_train.envs.layers import AnyEnv, closed_on_error
from rl_train.envs.masks import offered_mask
from rl_train.envs.measures import unmatched
from rl_train.envs.stock import make_stock_env

TRIAL_EPISODES = 8
REPEATED_STEPS = 5


def is_goal_env(env: AnyEnv, spec: Spec) -> bool:
    return spec.obs.goal_space is not None and env.has_wrapper_attr("compute_reward")


class Task:
    is_simulated = True

    def __init__(
        self,
        settings: EnvConfig,
        seed: int,
        env: AnyEnv | None = None,
        stored: dict[str, Any] | None = None,
    ) -> None:
        """`stored` are the spaces in a checkpoint or a policy, whose images and masks it keeps."""
        self.settings, self.is_resumed = settings, stored is not None
        self.trial_rng = stream(seed, "trial")
        self._probe_rng = stream(seed, "probes")
        with ExitStack() as stack:
            stack.enter_context(cached_normal_kept())
            if env is None:
                made = make_stock_env(settings, draw_seed(stream(seed, "making")))
                env = stack.enter_context(closed_on_error(made))
            self._look_at(env, None if stored is None else Spec.from_json(stored))
            self._open = stack.pop_all()

    def _look_at(self, env: AnyEnv, stored: Spec | None) -> None:
        settings, spaces = self.settings, (env.observation_space, env.action_space)
        if stored is None:
            refuse_normalised_observations(env)
            refuse_normalised_members(env)
        pixels = settings.pixels if stored is None else stored.pixels
        history = settings.history if stored is None else stored.history
        self.spec = Spec(*spaces, pixels, history=history)
        if settings.pixels != Pixels() and not self.spec.obs.images:
            raise InputError(
                f"env.pixels needs images, and env={settings.name or settings.id} observes "
                f"{env.observation_space}. Use env.pixels.render=true to observe what it draws."
            )
        # What the author knows of the task's own observation is not true of its pictures.
        self.knowledge = Knowledge() if settings.pixels.render else settings.knowledge
        # For parts that need to look at the task. Never used for collecting.
        self.spare = FlatEnv(env, self.spec, settings)
        self.spare.carried.require_scheduled()
        self.horizon: int | None = env.spec.max_episode_steps if env.spec else None
        correct_batched_distance(env.unwrapped)
        with self.first_steps():
            _require_seed_argument(env)
            offered = self._offered_masks()
        self.offers_masks = bool(offered)
        if masked := (settings.action_masks and offered) if stored is None else stored.masked:
            self.spec = Spec(*spaces, pixels, masked, history)
            self.spare, untouched = FlatEnv(env, self.spec, settings), self.spare.kept
            self.spare.take_on(untouched)
        with self.first_steps():
            self.irreproducibility = self._replay_an_episode(draw_seed(self.trial_rng))
            self._trial = self._try_out(TRIAL_EPISODES if is_goal_env(env, self.spec) else 1)
        self.has_cost = any("cost" in info for info in self._trial["info"])

    def missing_info(self) -> str | None:
        """A warning, if settings name keys that no step so far has had. Later steps may."""
        settings, seen = self.settings, {key for info in self._trial["info"] for key in info}
        lives = ["lives"] * settings.terminal_on_life_loss
        named = filter(None, [settings.success_key, *lives])
        missing = unmatched(settings.log_info, list(self._trial["info"]))
        if not (missing := missing + [key for key in named if key not in seen]):
            return None
        has = ", ".join(sorted(map(str, seen))) or "no keys"
        return f"The info of env={settings.id} has no {', '.join(missing)} at first. It has {has}."

    @cached_property
    def goals(self) -> GoalRules | None:
        if not is_goal_env(self.spare.env, self.spec):
            return None
        with OwnGenerators():
            keeps, objects = self.settings.on_mismatch == "keep", self.settings.goal_objects
            return GoalRules(self.spare.env, self.spec.obs, self._trial, keeps, objects)

    @cached_property
    def success_radius(self) -> float:
        assert self.goals is not None
        return success_radius(self.goals, self.spare.env)

    def traits(self) -> set[str]:
        action = self.spec.action
        is_settable = self._probe_goals()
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
            "separate_envs": not self.settings.vector,
            "settable_goal": is_settable,
        }
        return {trait for trait, holds in found.items() if holds}

    def flat_indices(self, entries: Entries) -> list[int]:
        obs = self.spec.obs
        state, achieved, desired = (
            range(obs.pixels, obs.older.start),
            range(obs.size)[obs.achieved],
            range(obs.size)[obs.desired],
        )
        try:
            in_goals = [goal[index] for goal in (achieved, desired) for index in entries.goal]
            newest = [state[index] for index in entries.observation]
            return newest + obs.earlier(newest) + in_goals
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

    def fingerprint(self) -> str:
        """Of the spaces and the trial, by which another process shows that it has the same task."""
        steps = [self._trial[name].tobytes() for name in ("obs", "next_obs", "reward")]
        return f"{self.spec.to_json()} {self.horizon} {zlib.crc32(b''.join(steps))}"

    def close(self) -> None:
        with self._open:
            self.spare.env.close()

    @contextmanager
    def first_steps(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A wrapper may be the first to unpack an old-style result.
            unpacked = isinstance(error, ValueError) and "to unpack" in str(error)
            if unpacked or isinstance(error, OldInterface):
                raise InputError(
                    f"env={self.settings.id} follows the old gym interface: {NEEDED_API}."
                ) from error
            raise RunError(f"{describe(error)}, in the first steps of an episode") from error

    def _offered_masks(self) -> Masked:
        spare, action = self.spare, self.spec.action
        if action.continuous:
            return False
        if MASK_KEY in self.spec.obs.keys:
            return "observation"
        spare.reset(Start(0))
        if offered_mask(spare.env, spare.info) is None:
            spare.step(np.zeros(action.size, np.int64))
        return offered_mask(spare.env, spare.info) is not None

    def _try_out(self, episodes: int) -> Columns:
        """The first step of each."""
        steps = []
        for action in self.spec.action.random(self.trial_rng, episodes):
            obs = self.spare.reset(Start(draw_seed(self.trial_rng)))
            *outcome, info = next(self.spare.play(action[None]))
            steps.append((obs, *outcome, dict(info)))
        names = "obs", "next_obs", "reward", "terminated", "truncated", "info"
        return dict(zip(names, map(np.array, zip(*steps, strict=True)), strict=True))

    def _replay_an_episode(self, seed: int) -> str | None:
        """A warning, if the same seed and actions do not give the same steps."""
        actions = self.spec.action.random(self._probe_rng, REPEATED_STEPS)
        if np.array_equal(self._play(seed, actions), self._play(seed, actions)):
            return None
        return (
            f"env={self.settings.id} gave two different episodes for one seed and the same "
            "actions, so this run will not repeat or resume exactly. Call "
            "super().reset(seed=seed), draw from self.np_random, and put what outlasts an "
            "episode in state_dict and load_state_dict. In place of running statistics, set "
            "algo.inputs.normalise=true."
        )

    def _play(self, seed: int, actions: Array) -> Array:
        first = self.spare.reset(Start(seed))
        return np.hstack([first, *(np.append(o.obs, o.reward) for o in self.spare.play(actions))])

    def _probe_goals(self) -> bool:
        """Whether the goal can be set. The rules are asked again in each state on the way."""
        if (rules := self.goals) is None:
            return False
        obs, setter = self.spec.obs, self.spare.set_goal
        may_be_set = setter.has_hook or setter.find_attribute() is not None
        if self.settings.goal_path and not may_be_set:
            raise InputError(
                f"env.goal_path={self.settings.goal_path}: the unwrapped environment, a "
                f"{type(self.spare.env.unwrapped).__name__}, has no such attribute."
            )
        had_trial = setter.has_hook or hasattr(self.spare.env.unwrapped, "goal")
        rng = self.trial_rng if had_trial else self._probe_rng  # stored runs depend on this
        seed, actions = draw_seed(rng), self.spec.action.random(rng, 1)

        def shown_after(goal: Array) -> Array:
            self.spare.reset(Start(seed, goal))
            shown = next(self.spare.play(actions)).obs[obs.desired]
            rules.look_for_state()
            if setter.has_hook:
                self.spare.reset(Start(seed, own_goal))
            return shown

        with OwnGenerators(seed):
            own_goal = self.spare.reset(Start(seed))[obs.desired]
            rules.look_for_state()
            if not may_be_set:
                return setter.is_adapted
            is_followed = setter.is_followed(rules.trial_goals[0][1], shown_after)
            self.spare.reset(Start(seed))
        return is_followed


def _require_seed_argument(env: AnyEnv) -> None:
    parameters = inspect.signature(env.unwrapped.reset).parameters.values()
    if not any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise OldInterface
