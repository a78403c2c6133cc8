"""Settings of the `env` group."""

from typing import Annotated, Any, Literal, Self

from pydantic import PrivateAttr, field_validator, model_validator

from rl_train.core.images import Pixels
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, CountOrZero, Part, Positive, Settings
from rl_train.core.spec import NO_HISTORY, History
from rl_train.storage.targets import Target, require_importable

# `env=PACKAGE:ID` for these, each of which is also the name of an extra.
BATCHED_PACKAGES = {
    "envpool": "rl_train.envs.adapters.envpool_tasks:EnvPoolTask",
    "mjlab": "rl_train.envs.adapters.mjlab_tasks:MjlabTask",
}
Names = str | list[str]


class Entries(Settings):
    """Indices into the flat observation (goals aside), and into both goals."""

    observation: list[CountOrZero] = []
    """Indices into the flat observation, goals aside."""
    goal: list[CountOrZero] = []
    """Indices into the achieved goal and the desired goal."""


class Mirror(Settings):
    """A reflection that maps every transition to another that the task could have produced."""

    centre: float = 0.0
    """The coordinate of the mirror plane."""
    reflect: Entries = Entries()
    """Positions: x becomes 2 * centre - x."""
    negate: list[CountOrZero] = []
    """Indices of the observation's offsets, velocities and angles that change sign."""
    action: list[CountOrZero] = []
    """Indices of the action's entries that change sign."""


class Knowledge(Settings):
    """What the task's author knows to be true of it."""

    irrelevant: Entries = Entries()
    """What `env.features` hides from the networks."""
    symmetries: list[Mirror] = []
    """The reflections that `env.mirrors` applies to replayed transitions."""


class EnvConfig(Part):
    builder = "rl_train.replay.mirrors:build"  # all that a task adds to the learner

    id: str = ""
    """The Gymnasium id, `module:Name-v0`, `envpool:ID` or `mjlab:ID`."""
    kwargs: dict[str, Any] = {}
    """Keyword arguments of `gymnasium.make`."""
    wrappers: list[Target] = []
    """Innermost first, for training and evaluation: import paths, or `{_target_: PATH, ...}`."""
    num_envs: Annotated[Count, Limit(16_384)] = 1
    """Environments stepped together. Updates per step do not depend on it."""
    max_episode_steps: Count | None = None
    """The time limit of an episode. null: the task's own."""
    schedule: dict[str, list[float] | list[list[float]]] = {}
    """Attributes of the task or a wrapper, each moved from one value to another over the run.
    Evaluation has the second."""
    action_limit: Positive | None = None
    """Bounds continuous actions at plus and minus this. null: the task's own bounds, if any."""
    vector: bool = False
    """Step one natively batched environment, from `gymnasium.make_vec`. Resume is not exact."""
    single_instance: bool = False
    """Make one environment only, with which probes, training and evaluation take turns."""
    vary_instances: bool = False
    """Let each instance differ, by what its constructor draws. false: all are one task."""
    log_info: list[str] = []
    """Keys of `info`, or patterns, to log: means as `eval/info/KEY`, sums as `info_sum/KEY`."""
    success: Literal["last", "any"] = "last"
    """Whether an episode succeeds by its last step, or by any step."""
    success_key: str | None = None
    """The key of `info` that tells success. null: `is_success`, else `success`."""
    goal_path: str | None = None
    """The attribute of the unwrapped environment that a curriculum sets. null: look for it."""
    goal_objects: Annotated[Count | None, Limit(64)] = None
    """How many objects' positions a goal holds, one after another. null: as the task behaves."""
    action_masks: bool = True
    """Obey a mask in `info` or the observation (`action_mask`), or from `action_masks()`."""
    atari: bool = False
    """Up to 30 no-ops at the start, and a frame skip of 4 with max-pooling."""
    press_fire: bool = False
    """With `atari`, press FIRE at the start of each life, in games that have it."""
    clip_rewards: bool = False
    """The learner sees rewards clipped to between -1 and 1. Reported returns are not clipped."""
    terminal_on_life_loss: bool = False
    """The learner sees a termination when `info["lives"]` falls. Reported episodes go on."""
    demo_keys: dict[str, Names | dict[str, Names]] = {}
    """For an entry of the observation, or `action`: the entry of `demos=` that it is, or several to
    join. Others are matched by name or by size."""
    pixels: Pixels = Pixels()
    features: bool = True
    """Hide `env.knowledge.irrelevant` from the networks."""
    mirrors: bool = True
    """Augment replayed transitions with `env.knowledge.symmetries`."""
    knowledge: Knowledge = Knowledge()
    # When a goal task's step and compute_reward differ. keep: relabelling keeps the difference.
    on_mismatch: Literal["stop", "keep", "warn"] = "stop"
    """If a goal task's `step` and `compute_reward` differ. keep: relabelling keeps the gap."""
    goal_task: bool | None = None
    """Whether the presets of goal tasks apply. null: if the environment has goals."""

    _history: History = PrivateAttr(NO_HISTORY)

    @property
    def history(self) -> History:
        """That of `algo.inputs`. It is kept here, since it shapes the flat observation."""
        return self._history

    def with_history(self, history: History) -> Self:
        changed = self.model_copy()
        changed._history = history
        return changed

    @property
    def package(self) -> str | None:
        return batched_package(self.id)

    @model_validator(mode="before")
    @classmethod
    def _packages_are_batched(cls, values: Any) -> Any:
        is_batched = isinstance(values, dict) and batched_package(str(values.get("id")))
        return {**values, "vector": True} if is_batched else values

    @field_validator("schedule", mode="before")
    @classmethod
    def _has_two_ends(cls, schedule: Any) -> Any:
        for name, ends in schedule.items() if isinstance(schedule, dict) else ():
            sizes = (
                [len(e) if isinstance(e, list) else None for e in ends]
                if isinstance(ends, list | tuple)
                else []
            )
            if len(sizes) != 2 or sizes[0] != sizes[1]:
                raise ValueError(f"{name} needs [FROM,TO]: two numbers, or two lists of one length")
        return schedule

    @field_validator("id")
    @classmethod
    def _names_a_task(cls, env_id: str) -> str:
        if ":" in env_id:
            require_importable(env_id)
        return env_id

    @model_validator(mode="after")
    def _ways_of_stepping_agree(self) -> Self:
        if self.single_instance and (self.vector or self.num_envs > 1):
            raise ValueError("single_instance needs env.num_envs=1 and env.vector=false")
        if self.vector and self.pixels.render:
            raise ValueError("pixels.render needs separate environments, so env.vector=false")
        if self.vector and self.terminal_on_life_loss and self.pixels.stack > 1:
            raise ValueError("with vector and terminal_on_life_loss, the task must stack frames")
        return self


def batched_package(env_id: str) -> str | None:
    package, colon, _ = env_id.partition(":")
    return package if colon and package in BATCHED_PACKAGES else None
