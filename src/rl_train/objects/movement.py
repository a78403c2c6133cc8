"""Noticing when a goal task's objects move. Lengths are in radii of success."""

import numpy as np

from rl_train.core.protocols import Array, InsertResult
from rl_train.core.state import Stateful
from rl_train.envs.goals.objects import by_object, object_gaps
from rl_train.replay.buffer import ReplayBuffer

MIN_STEP = 0.04  # a step that moves the achieved goal further counts as movement
MARGIN = 1.6  # around the box of starts and goals; beyond it, the object has fallen or been lost
# The achieved goal is an object if it rests in enough early episodes: it stays within AT_REST of
# its start or, where the robot starts beside it and knocks it, most steps move it less than STILL.
AT_REST, STILL, EARLY_EPISODES, MIN_RESTING_SHARE = 0.4, 1e-3, 20, 0.25
TRIVIAL = 0.2  # a hindsight goal this near the present achieved goal teaches little
BINS = 256  # they wrap around, so the box need not be known
LEAD_DECAY = 0.85  # of a transition's weight, for each step that it lies before a movement


class Movement(Stateful):
    saved = ("low", "high", "episodes", "resting_episodes", "visits", "ends", "fade_steps")

    def __init__(self, buffer: ReplayBuffer, radius: float, objects: int) -> None:
        self.buffer, self.radius, self.objects = buffer, radius, objects
        self.achieved, self.desired = buffer.spec.obs.achieved, buffer.spec.obs.desired
        # The box that all objects' starts and goals have spanned, and any that the task states.
        axes = (self.desired.stop - self.desired.start) // objects
        self.low = np.full(axes, np.inf, np.float32)
        self.high = -self.low
        self.episodes = self.resting_episodes = 0
        # For each coordinate, a histogram of where movements ended, in bins one radius wide.
        self.visits = np.zeros((objects * axes, BINS))
        self.ends = False  # whether an episode has terminated
        self.fade_steps = 0.0  # of the bonus. Saved, or extending a run would revive it

    @property
    def has_object(self) -> bool:
        """False where the agent itself is the achieved goal, which any action moves."""
        return self.resting_episodes > MIN_RESTING_SHARE * self.episodes

    def include(self, goals: Array) -> None:
        points = goals.reshape(-1, len(self.low))
        self.low = np.minimum(self.low, points.min(0))
        self.high = np.maximum(self.high, points.max(0))

    def observe(self, inserted: InsertResult) -> None:
        rows = inserted.rows.ravel()
        self.ends |= bool(self.buffer["terminated"][rows].any())
        if len(starts := self.buffer.obs(rows[self.buffer["first"][rows]])):
            self.include(np.concatenate([starts[:, self.achieved], starts[:, self.desired]]))
        for episode in inserted.episodes[: EARLY_EPISODES - self.episodes]:
            self.resting_episodes += int(self._rests(episode))
            self.episodes += 1
        if self.has_object:
            before, after = self.buffer.obs(rows), self.buffer.next_obs(rows)
            before, after = before[:, self.achieved], after[:, self.achieved]
            moved = np.repeat(self.moved(before, after), len(self.low), axis=-1)
            np.add.at(self.visits, self._bins(after), moved)

    def _rests(self, episode: Array) -> bool:
        path = self.buffer.achieved_path(episode)
        if object_gaps(path, path[0], self.objects).max(0).min() <= AT_REST * self.radius:
            return True
        # An agent that is stuck is still too, but then so is all that it observes.
        acts = (self.buffer.obs(episode) != self.buffer.next_obs(episode)).any(-1)
        steps = object_gaps(path[1:], path[:-1], self.objects)
        return bool(np.median(steps[acts], axis=0).min() <= STILL * self.radius)

    def in_bounds(self, goals: Array) -> Array:
        """`[..., objects]`."""
        margin, points = MARGIN * self.radius, by_object(goals, self.objects)
        return np.all((points >= self.low - margin) & (points <= self.high + margin), axis=-1)

    def goal_filters(self, goals: Array) -> tuple[Array | bool, float]:
        if not self.has_object:
            return True, 0.0
        return np.asarray(self.in_bounds(goals).all(-1)), TRIVIAL * self.radius

    def moved(self, before: Array, after: Array) -> Array:
        """`[..., objects]`: whether each moved between two achieved goals, and stayed in bounds."""
        steps = object_gaps(after, before, self.objects)
        return (steps > MIN_STEP * self.radius) & self.in_bounds(after)

    def priorities(self, path: Array) -> Array | float:
        """For an episode's transitions: highest for a rare movement, and less the longer before."""
        if not self.has_object:
            return 0.0
        weights = (self.moved(path[:-1], path[1:]) * self.rarity(path[1:])).max(-1)
        for t in reversed(range(len(weights) - 1)):
            weights[t] = max(weights[t], LEAD_DECAY * weights[t + 1])
        return weights

    def rarity(self, goals: Array) -> Array:
        """`[..., objects]`: 1 where the most handled object usually is.

        It is more elsewhere, as in the air, and for an object that is seldom moved.
        """
        visits = by_object(self.visits[self._bins(goals)], self.objects)
        most = by_object(self.visits.max(1), self.objects).max(0)
        return np.sqrt(((1 + most) / (1 + visits)).max(-1))

    @property
    def neglect(self) -> Array:
        """`[objects]`: the share by which each has been moved less than the most handled one."""
        moves = 1 + self.visits.sum(1)[:: len(self.low)]
        return 1 - moves / moves.max()

    def _bins(self, points: Array) -> tuple[Array, Array]:
        cells = np.floor(points / self.radius).astype(np.int64) % BINS
        return np.arange(points.shape[-1]), cells
