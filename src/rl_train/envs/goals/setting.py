"""Giving a task a curriculum's goal in place of its own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from rl_train.core.protocols import Array
from rl_train.envs.adapters.packages import goal_holders
from rl_train.envs.adapters.parking import is_parking, set_parking_goal
from rl_train.envs.contract import BrokenContract
from rl_train.envs.layers import AnyEnv


class GoalSetter:
    """By `env.goal_path`, else by the task's `set_goal` or an adapter's, else in `goal`."""

    def __init__(self, env: AnyEnv, path: str | None) -> None:
        self.env, self.path = env, path
        self.has_hook = path is None and env.has_wrapper_attr("set_goal")
        self.is_adapted = path is None and not self.has_hook and is_parking(env.unwrapped)

    def find_attribute(self) -> tuple[Any, str] | None:
        """Its owner and its name. Asked after each reset, which may replace the owner."""
        *parents, name = (self.path or "goal").split(".")
        owner: Any = self.env.unwrapped
        for parent in parents:
            owner = getattr(owner, parent, None)
        owners = [owner] if self.path else goal_holders(self.env)
        return next(((owner, name) for owner in owners if hasattr(owner, name)), None)

    def __call__(self, observation: Any, goal: Array) -> Any:
        """The first observation, as it is with the new goal."""
        if self.has_hook:
            observation = self.env.get_wrapper_attr("set_goal")(goal) or observation
        elif self.is_adapted:
            goal = set_parking_goal(self.env.unwrapped, goal)
        else:
            owner, name = self.find_attribute() or (self.env.unwrapped, "goal")
            setattr(owner, name, goal)
        return {**observation, "desired_goal": goal}

    def is_followed(self, goal: Array, shown_after: Callable[[Array], Array]) -> bool:
        """The attribute may be a mere record. `shown_after(goal)` plays a step with that goal."""
        place = self.find_attribute()
        before = getattr(*place) if place else None
        try:
            return bool(np.allclose(shown_after(goal), goal, atol=1e-5))
        except (AttributeError, TypeError, ValueError, BrokenContract):
            return False
        finally:
            # A task with one fixed goal does not put it back at a reset.
            if place and getattr(*place) is not before:
                with suppress(AttributeError):  # a read-only property
                    setattr(*place, before)
