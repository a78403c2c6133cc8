"""Hindsight goal generation (Ren et al. 2019), and with a graph distance G-HGG (Bing et al. 2022).

The agent explores towards goals that it has achieved before, that it is likely to reach again,
and that lie near the task's own. Pacing also limits how far from its start a goal may lie, and
moves several objects one at a time.
"""

import numpy as np
from scipy.spatial.distance import cdist

from rl_train.core.protocols import Array, Report, Start
from rl_train.envs.goals.objects import by_object
from rl_train.envs.task import Task
from rl_train.goals.config import HggConfig
from rl_train.goals.distances import Distance, OverObjects, Route, Stated, task_distance
from rl_train.goals.geometry import Geometry, geometry_of
from rl_train.goals.graph import GraphDistance, roomiest_graph
from rl_train.goals.matching import choose_points, step_towards, value_penalty
from rl_train.goals.queue import GoalQueue
from rl_train.replay.buffer import ReplayBuffer
from rl_train.wiring.interfaces import CriticValue, DistanceToTask, GoalDistance, ValueBounds
from rl_train.wiring.wiring import Wiring

DIAMETER_RESETS = 1000
DIAMETER_BLOCK = 50
# In diameters. Any reachable point is cheaper, yet the straight line still ranks the others.
UNREACHABLE = 1000.0
MARGIN_RESETS = 20
# With pacing. Lengths are in the geometry's unit.
MIN_REACH = 2.0
STEPS_BEYOND = 2  # of one unit each, from an achieved goal towards the task's
POINT_SPACING = 0.5  # along a pooled trajectory
EXCESS_COST = 10.0  # of each length by which a goal is out of reach
CARRIED_SHARE = 0.5  # of earlier objects; the rest stay, so that practice starts with the next
MAX_LEAD = 0.1  # of the difficulty over that of the furthest goal, where the pool has none further


def build(config: HggConfig, run: Wiring) -> None:
    geometry = geometry_of(run.task, config)
    distance: Distance
    if config.distance == "graph" and config.margin is None:
        _, starts = run.task.draw_starts(run.rng("goals/margin"), MARGIN_RESETS)
        where = run.spec.obs.achieved, run.spec.obs.desired
        ends = (starts[:, goal].reshape(-1, len(geometry.low)) for goal in where)
        distance = roomiest_graph(geometry, config.grid, *ends)
    elif config.distance == "graph":
        distance = GraphDistance(geometry, config.grid, config.margin or 0.0)
    elif config.distance == "route":
        own = getattr(run.task.spare.env.unwrapped, "waypoints", ())
        distance = Route(config.waypoints or own, len(geometry.low))
    else:
        distance = task_distance(run.task)
    buffer, critic = run.require(ReplayBuffer), (run.require(CriticValue), run.find(ValueBounds))
    hgg = HindsightGoals(run.task, buffer, geometry, distance, *critic, run.rng("goals"), config)
    hgg.join(run)
    run.provide(GoalDistance, hgg.distance.pairs)
    run.provide(DistanceToTask, hgg.remaining_gap)


class HindsightGoals(GoalQueue):
    saved = ("first_obs", "lengths", "points", "diameter", "handed_over")

    def __init__(
        self,
        task: Task,
        buffer: ReplayBuffer,
        geometry: Geometry,
        distance: Distance,
        value: CriticValue,
        value_bounds: ValueBounds | None,
        rng: np.random.Generator,
        config: HggConfig,
    ) -> None:
        super().__init__(task, buffer, geometry, rng, config)
        self.object_distance, self.distance = distance, OverObjects(distance, geometry.objects)
        self.value, self.value_bounds, self.config = value, value_bounds, config
        # The pool, oldest first: each trajectory's first observation, and its achieved goals.
        self.first_obs = np.zeros((0, task.spec.obs.size), np.float32)
        self.lengths = np.zeros(0, np.int64)
        self.points = self.first_obs[:, self.achieved]
        self.diameter: float | None = None
        self.handed_over = False

    def observe_episode(self, first_obs: Array, path: Array) -> None:
        c, travel = self.config, np.linalg.norm(path - path[0], axis=-1)
        min_movement = self.geometry.radius if c.min_movement is None else c.min_movement
        if self.handed_over or (travel.max() if c.paced else travel[-1]) <= min_movement:
            return
        spacing = POINT_SPACING * self.geometry.unit
        self.add_to_pool(first_obs, _thinned(path, spacing) if c.paced else path)

    def add_to_pool(self, first_obs: Array, path: Array) -> None:
        dropped = max(len(self.lengths) + 1 - self.config.pool, 0)
        self.points = np.concatenate([self.points[self.lengths[:dropped].sum() :], path])
        self.first_obs = np.concatenate([self.first_obs[dropped:], first_obs[None]])
        self.lengths = np.append(self.lengths[dropped:], len(path))

    def plan(self) -> list[Start]:
        if self.handed_over or (self.is_paced and not len(self.lengths)):
            return []
        c = self.config
        seeds, starts = self.task.draw_starts(self.rng, c.episodes)
        if not len(self.lengths):
            return [Start(seed) for seed in seeds]
        goals, targets = self.choose_goals(starts), starts[:, self.desired]
        self.record(goals.copy(), starts, self.distance.table(goals, targets).diagonal())
        if c.hand_over is not None and self._share_on_target(goals) > c.hand_over:
            self.handed_over = True
            return []
        goals[:, :2] += self.rng.normal(0, c.noise, goals[:, :2].shape)
        return [Start(seed, goal) for seed, goal in zip(seeds, goals, strict=True)]

    def choose_goals(self, starts: Array) -> Array:
        """One goal for each of the task's first observations."""
        c, targets = self.config, starts[:, self.desired]
        if self.diameter is None:
            self.diameter = self._estimate_diameter()
        aimed = np.repeat(self.first_obs, self.lengths, axis=0)
        aimed[:, self.desired] = self.points
        penalty = value_penalty(self.value(aimed), self.value_bounds, self.diameter / c.lipschitz)
        if c.paced:
            return self._within_reach(starts, penalty, self.diameter)
        cost = _ways(self.distance, self.points, targets, self.diameter) + penalty[:, None]
        start_gap = cdist(self.first_obs[:, self.achieved], starts[:, self.achieved])
        return self.points[choose_points(cost, self.lengths, c.start_weight * start_gap, c.pool)]

    def _within_reach(self, starts: Array, penalty: Array, diameter: float) -> Array:
        """Goals no further from their start than the pace allows.

        While that reach lasts, objects in turn get the task's goal or are passed over. The next
        gets what is left of it, and the later ones stay where they are.
        """
        objects, unit = self.geometry.objects, self.geometry.unit
        reach = MIN_REACH * unit + self.pace.difficulty * diameter
        beyond = self.rng.uniform(0, self._steps_beyond * unit, len(starts))
        goals = by_object(starts[:, self.achieved].copy(), objects)
        targets = by_object(starts[:, self.desired], objects)
        travelled, waiting = np.zeros(len(starts)), np.arange(len(starts))
        for index in range(objects):
            begins, ends = goals[waiting, index], targets[waiting, index]
            ways = np.full(len(waiting), np.inf)  # the last object always takes what is left
            if index < objects - 1:
                ways = self.object_distance.pairs(begins, ends)
            arrives = reach - travelled[waiting] - ways >= MIN_REACH * unit
            last, waiting = waiting[~arrives], waiting[arrives]
            is_carried = self.rng.random((len(waiting), 1)) < CARRIED_SHARE
            goals[waiting, index] = np.where(is_carried, ends[arrives], begins[arrives])
            travelled[waiting] += ways[arrives]
            if len(last):
                allowed = reach - travelled[last], beyond[last]
                goals[last, index], ways = self._matched(
                    index, begins[~arrives], ends[~arrives], penalty, *allowed, diameter
                )
                travelled[last] += ways
        furthest = float(travelled.max() / diameter)
        self.pace.difficulty = min(self.pace.difficulty, furthest + MAX_LEAD)
        return goals.reshape(len(starts), -1)

    def _matched(
        self,
        index: int,
        begins: Array,
        targets: Array,
        penalty: Array,
        reach: Array,
        beyond: Array,
        diameter: float,
    ) -> tuple[Array, Array]:
        """One object's goals, each `beyond` a pooled point, and the way to each such point."""
        distance, steps = self.object_distance, self._steps_beyond
        points, firsts = (
            by_object(goals, self.geometry.objects)[:, index]
            for goals in (self.points, self.first_obs[:, self.achieved])
        )
        travel = _ways(distance, points, begins, diameter)
        cost = _ways(distance, points, targets, diameter) + penalty[:, None]
        cost = cost + EXCESS_COST * np.maximum(travel + beyond - reach, 0)
        start_cost = self.config.start_weight * cdist(firsts, begins)
        # One place for each trajectory, so that a lucky one serves one goal.
        chosen = choose_points(cost, self.lengths, start_cost, entries=0)
        goals = points[chosen]
        for _ in range(steps):
            goals = step_towards(goals, targets, beyond / steps, distance, self.rng)
        return goals, travel[chosen, np.arange(len(begins))]

    @property
    def _steps_beyond(self) -> int:
        """Between poses or discrete goals, a random step would lead to no valid goal."""
        are_points = self.task.goals and self.task.goals.are_points
        return STEPS_BEYOND if are_points and not isinstance(self.object_distance, Stated) else 0

    def remaining_gap(self) -> float | None:
        if self.handed_over or (self.is_paced and self.pace.task_share == 1):
            return None
        return np.inf if self.gap is None else self.gap

    def report(self) -> Report:
        state = {"goals/pool": len(self.lengths), "goals/handed_over": self.handed_over}
        return {**super().report(), **state}

    def _share_on_target(self, goals: Array) -> float:
        _, fresh = self.task.draw_starts(self.rng, len(goals))
        return float((cdist(goals, fresh[:, self.desired]).min(1) <= self.geometry.radius).mean())

    def _estimate_diameter(self) -> float:
        """The longest way from a start to its goal; a straight line where there is no way."""
        resets = 2 * DIAMETER_BLOCK if self.is_paced else DIAMETER_RESETS  # the pace corrects it
        _, starts = self.task.draw_starts(self.rng, resets)
        longest = 1e-6
        for block in np.split(starts, resets // DIAMETER_BLOCK):
            ends = block[:, self.achieved], block[:, self.desired]
            ways = self.distance.table(*ends).diagonal()
            longest = max(longest, np.where(np.isfinite(ways), ways, Distance().pairs(*ends)).max())
        return float(longest)


def _ways(distance: Distance, points: Array, goals: Array, diameter: float) -> Array:
    """`[points, goals]`, all finite."""
    ways = distance.table(points, goals)
    for goal in np.flatnonzero(~np.isfinite(ways).all(0)):
        lost = ~np.isfinite(ways[:, goal])
        straight = np.linalg.norm(points[lost] - goals[goal], axis=-1)
        ways[lost, goal] = UNREACHABLE * diameter + straight
    return ways


def _thinned(path: Array, spacing: float) -> Array:
    """A point for each `spacing` of the path's length. An object mostly lies still."""
    along = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=-1).cumsum())
    return path[np.unique(along // spacing, return_index=True)[1]]
