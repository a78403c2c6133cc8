"""Joining an offline learner to a run: the dataset takes the replay buffer's place."""

from functools import partial

import torch

from rl_train.algos.common.off_policy import n_step_loader, packing_for, train_from_replay
from rl_train.algos.common.offline_config import OfflineConfig
from rl_train.algos.common.q_actor_critic import QActorCritic
from rl_train.core.errors import InputError
from rl_train.core.protocols import Columns, Report
from rl_train.core.schedule import PerStep
from rl_train.demos.buffer import DemoBuffer
from rl_train.demos.build import require_demos
from rl_train.demos.config import DemosConfig
from rl_train.nets.policy import SavedPolicy
from rl_train.replay.buffer import ReplayBuffer
from rl_train.wiring.interfaces import Rounds
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

ROUND_UPDATES = 100


def train_from_dataset(config: OfflineConfig, run: Wiring, learner: QActorCritic) -> None:
    policy = learner.actor
    assert isinstance(policy, SavedPolicy)
    if config.online:
        run.provide(DemosConfig, config.demos)
        train_from_replay(config, run, policy, learner)
        return
    if config.cloning_weight:
        raise InputError("algo.cloning_weight needs algo.online=true. Offline, all is cloned.")
    packing, held_out = packing_for(config, run, policy), config.held_out
    data = DemoBuffer(
        require_demos(run),
        run.task,
        config.demos,
        packing,
        0 if run.task.is_simulated else held_out,
    )
    if data.validation:
        run.hooks.reporters.append(partial(_validate, config, learner, policy, data.validation))
    run.policy = run.behaviour = policy
    run.provide(ReplayBuffer, run.keep("demos", data).buffer)
    run.provide(Rounds, Rounds(ROUND_UPDATES, collects=False))
    run.trainers[MAIN] = Trainer(learner, n_step_loader(config, run), PerStep(1))
    run.hooks.notes.append(f"offline, from {len(data.buffer):,} steps")

    def show_to_parts() -> None:
        data.check_against(run)
        for inserted in data.insertions():
            for listener in run.hooks.on_insert:
                listener(inserted)

    run.hooks.on_built.append(show_to_parts)


@torch.no_grad()
def _validate(
    config: OfflineConfig, learner: QActorCritic, policy: SavedPolicy, held: Columns
) -> Report:
    """The squared one-step TD error, and how far the policy is from the recorded actions."""
    obs, action = policy.tensor(held["obs"]), policy.tensor(held["action"])
    later = config.gamma * ~held["terminated"] * learner.value(held["next_obs"])
    target = policy.tensor(config.reward_scale * held["reward"] + later)
    value = learner.critics.q(learner.inputs(obs), action, member=0)
    return {
        "train/validation_loss": float((value - target).square().mean()),
        "train/validation_action_error": float((policy.greedy(obs) - action).square().mean()),
    }
