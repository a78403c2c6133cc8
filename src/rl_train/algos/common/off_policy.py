"""Joining an off-policy learner to a run: exploration, the replay buffer and n-step returns."""

from dataclasses import replace
from typing import Any

from rl_train.algos.common.config import OffPolicyConfig
from rl_train.core.errors import InputError
from rl_train.core.protocols import Learner
from rl_train.core.schedule import PerStep
from rl_train.nets.exploration import Exploring
from rl_train.nets.policy import Policy, SavedPolicy
from rl_train.replay.build import add_buffer, add_replay_loader
from rl_train.replay.failures import AbsorbingFailures
from rl_train.replay.loader import ReplayLoader, Stage
from rl_train.replay.n_step import NStepReturn, ShorterWindows
from rl_train.replay.packing import Latents, Packing
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

MAX_GAMMA = 0.999  # keeps an absorbing state's value finite


def train_from_replay(
    config: OffPolicyConfig,
    run: Wiring,
    policy: SavedPolicy,
    learner: Learner,
    explorer: Policy | None = None,
) -> None:
    """`explorer` collects in place of `policy`."""
    # A policy that is already trained fills the replay buffer better than uniform actions do.
    random_steps = 0 if "pretrained" in run.traits else config.learning_starts
    noise = config.explore.noise(random_steps, run.clock.budget)
    if run.task.goals is not None and (rewards := run.task.goals.reward_range):
        (low, high), objects = rewards, run.task.goals.objects
        noise = replace(noise, goal_reward=high - (high - low) / (2 * objects))
    run.policy, run.behaviour = policy, Exploring(explorer or policy, run.spec, noise)
    add_buffer(run, config.round_steps, run.replay_capacity, packing_for(config, run, policy))
    schedule = PerStep(config.updates_per_step, config.learning_starts)
    run.trainers[MAIN] = Trainer(learner, n_step_loader(config, run), schedule)


def n_step_loader(config: OffPolicyConfig, run: Wiring) -> ReplayLoader:
    loader = add_replay_loader(run, config.batch_size, config.n_step)
    rules = run.task.goals if "replaced_reward" not in run.traits else None
    if config.absorbing_failures and rules is not None and not rules.has_state:
        loader.add(Stage.REPLACE_REWARD, AbsorbingFailures(rules, min(config.gamma, MAX_GAMMA)))
    if config.n_step_end is not None and config.n_step > 1:
        loader.add(Stage.FOLD, ShorterWindows(run.clock, config.n_step_end))
    loader.add(Stage.FOLD, NStepReturn(config.gamma, config.reward_scale))
    return loader


def packing_for(config: OffPolicyConfig, run: Wiring, policy: Any) -> Packing | None:
    if not config.encoder.store_latents:
        return None
    if "images" not in run.traits or "goals" in run.traits:
        raise InputError("algo.encoder.store_latents needs images, and a task without goals.")
    return Latents(policy.inputs.encoder.size + policy.inputs.others, policy.inputs.latents)
