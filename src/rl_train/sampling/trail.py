"""A collector's state as of its last whole rollout, kept where no simulator can damage it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_train.core.protocols import Array
from rl_train.core.state import State


class Trail:
    """Environments cannot be saved, so each open episode is kept as its start and its actions."""

    def __init__(self, position: State, state: State | None = None) -> None:
        """`position` is the collector's, after it has loaded any `state`."""
        self.position = position
        episodes = state["episodes"] if state else position["episodes"]
        self.actions: list[list[Array]] = [[one["actions"]] if one else [] for one in episodes]

    def extend(self, position: State, actions: Array) -> None:
        """`actions`, `[time, env]`, led to `position`."""
        self.position, actions = position, actions.copy()
        for index, episode in enumerate(position["episodes"]):
            if episode and episode["length"] > len(actions):
                self.actions[index].append(actions[:, index])
            elif episode:
                self.actions[index] = [actions[-episode["length"] :, index]]

    def state(self) -> State:
        """What `Collector.load_state_dict` takes."""
        episodes = [
            one and {"start": one["start"], "actions": np.concatenate(actions)}
            for one, actions in zip(self.position["episodes"], self.actions, strict=True)
        ]
        return {**self.position, "episodes": episodes}

    def cut(self, rollout: State) -> None:
        """Ends, as a time limit would, those of the rollout's episodes that will not go on."""
        columns, closed = rollout["columns"], [not one for one in self.position["episodes"]]
        columns["truncated"][-1] |= closed & ~columns["terminated"][-1]


def joined(rollouts: Sequence[State]) -> State:
    """Successive `columns` and `episodes` of the same environments, as one."""
    if len(rollouts) == 1:
        return rollouts[0]
    ended: list[Any] = []
    taken = 0
    for rollout in rollouts:
        ended += [(taken + time, episode) for time, episode in rollout["episodes"]]
        taken += len(rollout["columns"]["first"])
    columns = {
        name: np.concatenate([rollout["columns"][name] for rollout in rollouts])
        for name in rollouts[0]["columns"]
    }
    return {**rollouts[-1], "columns": columns, "episodes": ended}
