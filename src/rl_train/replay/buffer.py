"""The replay buffer: a ring of `[time, env]` columns, which on-policy learners use too.

A transition's index, its row, is `slot * envs + env`, so the next one is `envs` rows on. Each
observation is kept once: `next_obs` is the next transition's `obs`, except at an episode's end,
where the true last one lives in a side table.
"""

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns, InsertResult
from rl_train.core.spec import Spec
from rl_train.core.state import State
from rl_train.replay.packing import Packing, packing_of
from rl_train.system.memory import memory_limit

# Reward, flags, episode bounds and a selector's weights.
BOOKKEEPING_BYTES = 32


class ReplayBuffer:
    def __init__(
        self, spec: Spec, envs: int, capacity: int, packing: Packing | None = None
    ) -> None:
        self.spec, self.envs = spec, envs
        self.packing = packing = packing or packing_of(spec.obs)
        # Spare slots hold the observation after the newest step, and the frames before the oldest.
        self.slots = -(-capacity // envs) + packing.depth
        self.size = self.slots * envs
        obs_bytes = packing.width * np.dtype(packing.dtype).itemsize
        _require_memory(capacity, self.size * (obs_bytes + 4 * spec.action.size))
        self.now = 0  # steps that each environment has taken
        self.last_round = 0  # steps of each in the newest round
        self.columns: Columns = {
            "obs": np.zeros((self.size, packing.width), packing.dtype),
            "step": np.zeros(self.size, np.int32),  # index within the episode
            "length": np.zeros(self.size, np.int32),  # of the episode; 0 until it ends
            "final": np.zeros(self.size, np.int32),  # place in `finals`; 0 if the episode goes on
        }
        self.finals = np.zeros((1, packing.width), packing.dtype)
        self.free_finals: list[int] = []

    def __len__(self) -> int:
        return min(self.now, self.slots - self.packing.depth) * self.envs

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def rows(self, positions: Array) -> Array:
        """The rows at these positions, where 0 is the oldest and `len(buffer) - 1` the newest."""
        return (self.now * self.envs - len(self) + positions) % self.size

    def latest_round(self) -> Array:
        count = self.last_round * self.envs
        return self.rows(np.arange(len(self) - count, len(self))).reshape(-1, self.envs)

    def later(self, rows: Array, steps: Array | int) -> Array:
        """The same environments' rows, `steps` later (or earlier, if negative)."""
        return (rows + steps * self.envs) % self.size

    def age(self, rows: Array) -> Array:
        """How many steps their environments have taken since."""
        return (self.now - 1 - rows // self.envs) % self.slots

    def steps_after(self, rows: Array) -> Array:
        """How many stored steps of the same episode follow each row."""
        length = self["length"][rows]
        return np.where(length > 0, length - 1 - self["step"][rows], self.age(rows))

    def steps_before(self, rows: Array) -> Array:
        """How many steps of the same episode before each row are still stored."""
        return np.minimum(self["step"][rows], len(self) // self.envs - 1 - self.age(rows))

    def obs(self, rows: Array) -> Array:
        return self.packing.unpack(self._history(rows, self.packing.depth))

    def next_obs(self, rows: Array) -> Array:
        following: Array = self["obs"].take(self.later(rows, 1), axis=0)
        final = self["final"][rows]
        if (ended := final > 0).any():
            following[ended] = self.finals[final[ended]]
        return self.packing.unpack([*self._history(rows, self.packing.depth - 1), following])

    def _history(self, rows: Array, count: int) -> list[Array]:
        """The `count` stored observations up to `rows`. An episode's first fills any gap."""
        earlier = [self.later(rows, -np.minimum(k, self["step"][rows])) for k in range(1, count)]
        return [self["obs"].take(at, axis=0) for at in [*earlier[::-1], rows][:count]]

    def achieved_path(self, episode: Array) -> Array:
        """The achieved goal before the first of these rows, and after each."""
        visited = np.concatenate([self.obs(episode), self.next_obs(episode[-1:])])
        return visited[:, self.spec.obs.achieved]

    def gather(self, rows: Array) -> Columns:
        """Copies of every column at `rows`, with `next_obs` and `row`."""
        observations = {"obs": self.obs(rows), "next_obs": self.next_obs(rows)}
        return {**self.gather_unobserved(rows), **observations}

    def gather_unobserved(self, rows: Array) -> Columns:
        batch = {
            name: column.take(rows, axis=0)
            for name, column in self.columns.items()
            if name not in ("obs", "step", "length", "final")
        }
        return {**batch, "row": rows}

    def add(self, rollout: Columns) -> InsertResult:
        """Appends `[time, env]` columns, which include obs, next_obs, first and both end flags."""
        steps = len(rollout["obs"])
        newest = (np.arange(self.envs) + (self.now - 1) * self.envs) % self.size
        step = self["step"][newest]
        if self.now > 0:
            self._close_abandoned(newest[rollout["first"][0]])
        rows = self.later(newest, np.arange(1, steps + 1)[:, None])
        self._release_finals(rows)
        pack = self.packing.pack
        for name, values in {**rollout, "obs": pack(rollout["obs"])}.items():
            if name != "next_obs":
                self._column(name, values)[rows] = values
        self["obs"][self.later(rows[-1], 1)] = pack(rollout["next_obs"][-1])

        time = np.arange(steps)[:, None]
        opened = np.maximum.accumulate(np.where(rollout["first"], time, -1 - step), axis=0)
        self["step"][rows] = time - opened
        self["length"][rows] = 0
        self.now += steps
        self.last_round = steps
        ends = zip(*(rollout["terminated"] | rollout["truncated"]).nonzero(), strict=True)
        episodes = [self._close(rows[end], pack(rollout["next_obs"][end])) for end in ends]
        return InsertResult(rows, episodes, evicted=self._dropped(steps))

    def _dropped(self, steps: int) -> Array:
        """The spare slots, as far as this round's `steps` have moved into them."""
        spare = np.arange(self.packing.depth * self.envs)[-steps * self.envs :]
        return (self.now * self.envs + spare) % self.size

    def _column(self, name: str, values: Array) -> Array:
        if name not in self.columns:
            self.columns[name] = np.zeros((self.size, *values.shape[2:]), values.dtype)
        return self.columns[name]

    def _close(self, row: Array, final_obs: Array) -> Array:
        if not self.free_finals:
            held = len(self.finals)
            self.finals = np.concatenate([self.finals, np.zeros_like(self.finals)])
            self.free_finals = list(reversed(range(held, 2 * held)))
        self["final"][row] = place = self.free_finals.pop()
        self.finals[place] = final_obs
        episode = self.later(row, np.arange(-int(self.steps_before(row)), 1))
        self["length"][episode] = self["step"][row] + 1
        return episode

    def _close_abandoned(self, rows: Array) -> None:
        """An episode that a resumed run could not replay ends as if by time limit."""
        for row in rows[self["final"][rows] == 0]:
            self["truncated"][row] = True
            self._close(row, self["obs"][self.later(row, 1)])

    def _release_finals(self, rows: Array) -> None:
        places = self["final"][rows]
        if places.any():
            self.free_finals += places[places > 0].tolist()
            self["final"][rows] = 0

    def state_dict(self) -> State:
        used = min(self.now + 1, self.slots) * self.envs
        return {
            "now": self.now,
            "last_round": self.last_round,
            "columns": {name: column[:used] for name, column in self.columns.items()},
            "finals": self.finals,
            "free_finals": np.array(self.free_finals, np.int64),
        }

    def load_state_dict(self, state: State) -> None:
        self.now, self.last_round = state["now"], state["last_round"]
        for name, values in state["columns"].items():
            self._column(name, values[None])[: len(values)] = values
        self.finals, self.free_finals = state["finals"], state["free_finals"].tolist()


def _require_memory(capacity: int, data_bytes: int) -> None:
    needed, present = data_bytes + capacity * BOOKKEEPING_BYTES, memory_limit()
    if needed > present:
        raise InputError(
            f"A replay buffer of {capacity:,} steps needs {needed / 1e9:,.1f} GB of memory, and "
            f"this process may use {present / 1e9:.1f} GB. Lower replay.capacity."
        )
