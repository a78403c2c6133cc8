"""Settings of the `env` group."""

from typing import Annotated, Any, Literal, Self

from pydantic import field_validator, model_validator

from rl_train.core.images import Pixels
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, CountOrZero, Part, Settings
from rl_train.storage.targets import Target, require_importable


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
    """The Gymnasium id, or `module:Name-v0`."""
    kwargs: dict[str, Any] = {}
    """Keyword arguments of `gymnasium.make`."""
    wrappers: list[Target] = []
    """Innermost first, for training and evaluation: import paths, or `{_target_: PATH, ...}`."""
    num_envs: Annotated[Count, Limit(16_384)] = 1
    """Environments stepped together. Updates per step do not depend on it."""
    max_episode_steps: Count | None = None
    """The time limit of an episode. null: the task's own."""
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
    """Whether the presets of goal tasks apply. null: make the environment and look."""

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
