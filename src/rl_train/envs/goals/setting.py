"""Giving a task a curriculum's goal in place of its own."""

from functools import partial
from operator import attrgetter
from typing import Any

from rl_train.core.protocols import Array
from rl_train.envs.adapters.parking import is_parking, set_parking_goal
from rl_train.envs.make import AnyEnv

# Of Gymnasium-Robotics and of panda-gym.
USUAL_PATHS = ("goal", "task.goal")


class GoalSetter:
    """By `env.goal_path`, else by the task's `set_goal` or an adapter's, else at a usual path."""

    def __init__(self, env: AnyEnv, path: str | None) -> None:
        self.env, self.path = env, path
        self.has_hook = path is None and env.has_wrapper_attr("set_goal")
        is_adapted = path is None and not self.has_hook and is_parking(env.unwrapped)
        self.adapter = partial(set_parking_goal, env.unwrapped) if is_adapted else None

    def find_attribute(self) -> tuple[Any, str] | None:
        """Its owner and its name. Asked after each reset, which may replace the owner."""
        for path in [self.path] if self.path else USUAL_PATHS:
            parents, _, name = path.rpartition(".")
            try:
                owner = attrgetter(parents)(self.env.unwrapped) if parents else self.env.unwrapped
            except AttributeError:
                continue
            if hasattr(owner, name):
                return owner, name
        return None

    def __call__(self, observation: Any, goal: Array) -> Any:
        """The first observation, as it is with the new goal."""
        if self.has_hook:
            observation = self.env.get_wrapper_attr("set_goal")(goal) or observation
        elif self.adapter is not None:
            goal = self.adapter(goal)
        else:
            owner, name = self.find_attribute() or (self.env.unwrapped, "goal")
            setattr(owner, name, goal)
        return {**observation, "desired_goal": goal}
