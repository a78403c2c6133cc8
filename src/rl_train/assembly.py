"""The workbench on which a run's parts are put together."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from rl_train.core.protocols import Array, Columns, Curriculum, Report
from rl_train.core.rng import stream
from rl_train.core.schedule import Clock
from rl_train.data.drawn_feed import DrawnFeed
from rl_train.data.feed import Feed, ReplayFeed
from rl_train.data.job import Job
from rl_train.data.packing import Packing
from rl_train.data.selector import Selector
from rl_train.data.store import Arrival, Store
from rl_train.envs.task import Task
from rl_train.nets.control import Control
from rl_train.nets.device import Device
from rl_train.nets.inputs import EncoderOwner
from rl_train.nets.policy import Policy, SavedPolicy

PartT = TypeVar("PartT")


class Assembly:
    """Each `Part.attach` takes what it needs from here and leaves what it offers.

    Only `attach` sees the assembly. What it builds receives just its own dependencies.
    """

    # The algorithm sets these three, and calls `collect`.
    policy: SavedPolicy  # evaluated and saved
    behaviour: Policy  # collects; may wrap `policy`
    feed: Feed  # the main learner's

    store: Store
    round_length: int  # steps of each environment in a round

    def __init__(
        self,
        task: Task,
        device: Device,
        seed: int,
        clock: Clock,
        traits: set[str],
        replay_capacity: int,
        demos: Path | None,
    ) -> None:
        self.task, self.spec, self.device = task, task.spec, device
        self.seed, self.clock, self.traits = seed, clock, traits
        self.replay_capacity, self.demos = replay_capacity, demos
        self.collects = True  # if not, a step is an update, and no environment moves
        self.jobs: dict[str, Job] = {}  # run in this order; the main learner's is named "algo"
        self.kept: dict[str, Any] = {}
        self.listeners: list[Callable[[Arrival], None]] = []
        self.reporters: list[Callable[[], Report]] = []  # asked at each evaluation
        self.also_relabelled: list[Feed] = []  # side feeds that want hindsight goals too
        self.also_mirrored: list[Feed] = []
        # Text for a film's frame, from the step `(obs, action, next_obs)` that led to it.
        self.captions: list[Callable[[Array, Array, Array], str]] = []
        self.notes: list[str] = []  # shown in the opening panel
        self.curriculum: Curriculum | None = None
        # A curriculum's distance between paired goals, and the mean of it from its goals to the
        # task's (None once it has handed over).
        self.goal_distance: Callable[[Array, Array], Array] | None = None
        self.goal_gap: Callable[[], float | None] | None = None
        # With the "critic" trait: the value of acting greedily, and its range if that is known.
        self.value: Callable[[Array], Array] | None = None
        self.value_bounds: tuple[float, float] | None = None
        self.encoder_owner: EncoderOwner | None = None  # with the "encoder" trait
        self.control: Control | None = None  # with the "control" trait
        # From the model, if any part uses one. `foresee(obs, steps, rng)` is where the exploring
        # policy would be after each row's steps; None until the model has been fitted.
        self.simulator: Any = None
        self.foresee: Callable[[Array, Array, np.random.Generator], Array | None] | None = None

    def rng(self, name: str) -> np.random.Generator:
        return stream(self.seed, name)

    def keep(self, name: str, part: PartT) -> PartT:
        """Has checkpoints hold `part` under `name`, which must never change. Jobs are held."""
        self.kept[name] = part
        return part

    def add_earlier_job(self, name: str, job: Job) -> None:
        """Adds a job that runs just before the main learner's in each round."""
        self.jobs[name] = job
        if "algo" in self.jobs:
            self.jobs["algo"] = self.jobs.pop("algo")

    def collect(self, round_steps: int, capacity: int = 0, packing: Packing | None = None) -> Store:
        """Sets the steps in a round, over all environments. The store holds at least a round."""
        envs = self.task.settings.num_envs
        self.round_length = -(-round_steps // envs)
        store = Store(self.spec, envs, max(capacity, self.round_length * envs), packing)
        self.store = self.keep("store", store)
        return store

    def replay(self, batch_size: int, window: int = 1, across_episodes: bool = False) -> ReplayFeed:
        """Makes the main feed a replay of the store, which `replay=` and `relabel=` then shape."""
        selector = self.keep("replay", Selector(self.store, self.rng("replay")))
        self.feed = ReplayFeed(selector, self.device.where, batch_size, window, across_episodes)
        return self.feed

    def side_feed(
        self, name: str, batch_size: int, window: int = 1, newest: int | None = None
    ) -> ReplayFeed:
        """A uniform replay of the store as it was collected, for a job besides the main one."""
        selector = self.keep(f"{name}/rows", Selector(self.store, self.rng(f"{name}/rows"), newest))
        return ReplayFeed(selector, self.device.where, batch_size, window)

    def drawn_feed(self, name: str, draw: Callable[[np.random.Generator], Columns]) -> Feed:
        feed = DrawnFeed(self.store, self.device.where, self.rng(f"{name}/rows"), draw)
        return self.keep(f"{name}/rows", feed)

    def select_with(self, selector: Selector) -> None:
        assert isinstance(self.feed, ReplayFeed)
        self.feed.selector = self.keep("replay", selector)
        self.listeners.append(selector.observe)
