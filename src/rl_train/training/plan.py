"""How a run divides its work between cores. Imports no torch.

`lags` and `env_groups` decide what a run learns, so they read its settings alone, and none that a
resumed run may change. How many workers then run that schedule changes only its speed.
"""

from rl_train.config.checked import Config
from rl_train.config.run_config import MAX_AUTO_THREADS, WorkerConfig
from rl_train.core.images import Pixels
from rl_train.envs.make import FACTORY_NAMESPACE

# The lag starts here, so that a short run is an inline one, and extending it gives the long one.
LAG_FROM_STEP = 2_000
# In a shorter round, sending the weights costs about as much as the overlap saves.
MIN_ROUND_STEPS = 16
# The policy is called once a step for each group, so smaller ones would cost more calls.
MIN_GROUP_ENVS = 4
MAX_GROUPS = 8
MIN_STEPS_FOR_WORKERS = 10_000
# Multiply-adds of one network's forward passes for each environment step. Below this, a second
# thread saves less than a worker does beside a simulator that takes a millisecond a step.
MAX_LIGHT_WORK = 8e6


def lags(config: Config) -> bool:
    """Whether `sampler=auto` collects each round with the weights of the round before."""
    planner = config.parts.get("planner")
    return (
        config.sampler.name == "auto"
        and not (config.env.vector or config.env.single_instance)
        and config.raw["recipe"] != "paper"
        and config.parts["algo"].lagging_steps() >= MIN_ROUND_STEPS
        and (planner is None or planner.name == "none")  # a search needs the learner's device
    )


def env_groups(config: Config) -> int:
    """Into how many groups the environments are split. Each has its own exploration noise."""
    if isinstance(config.sampler, WorkerConfig):
        return config.sampler.workers
    return max(min(config.env.num_envs // MIN_GROUP_ENVS, MAX_GROUPS), 1)


def learner_threads(config: Config, cores: int, sees_images: bool = False) -> int:
    if config.device.threads != "auto":
        return config.device.threads
    if lags(config) and _is_light(config) and not sees_images:
        return 1
    return max(min(cores - required_workers(config), MAX_AUTO_THREADS), 1)


def required_workers(config: Config) -> int:
    return config.sampler.workers if isinstance(config.sampler, WorkerConfig) else 0


def optional_workers(config: Config, spare_cores: int) -> int:
    """How many `sampler=auto` starts."""
    is_made_here = config.env.id.startswith(FACTORY_NAMESPACE)
    if not lags(config) or config.run.steps < MIN_STEPS_FOR_WORKERS or is_made_here:
        return 0
    return max(min(spare_cores, env_groups(config)), 0)


def _is_light(config: Config) -> bool:
    """A learner with a dynamics model or an encoder never is."""
    parts = config.parts.values()
    return (
        not any(part.gives() & {"uses_model", "encoded"} for part in parts)
        and config.env.pixels == Pixels()
        and sum(part.work_per_step() for part in parts) < MAX_LIGHT_WORK
    )
