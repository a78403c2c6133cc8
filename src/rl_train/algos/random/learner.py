"""A learner with no loss of its own, whose optimiser serves a representation loss."""

from rl_train.algos.common.networks import input_layout, make_optimiser, place
from rl_train.algos.random.config import RandomConfig
from rl_train.core.network_config import KeysConfig
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.nets.inputs import EncoderOwner, Inputs
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.policy import RandomPolicy
from rl_train.replay.build import add_buffer, add_replay_loader
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring


def build(config: RandomConfig, run: Wiring) -> None:
    if "encoded" not in run.traits:
        run.policy = run.behaviour = RandomPolicy(run.spec)
        run.provide(BatchLoader, BatchLoader(add_buffer(run, config.round_steps), run.device.where))
        return
    policy = place(
        RandomPolicy(run.spec, input_layout(config, KeysConfig(keys="all"), run)), config, run
    )
    run.policy = run.behaviour = policy
    add_buffer(run, config.round_steps, run.replay_capacity)
    assert policy.inputs is not None
    learner = EncoderOnly(policy.inputs, make_optimiser(config, policy.parameters()))
    schedule = PerStep(config.updates_per_step, config.learning_starts)
    run.trainers[MAIN] = Trainer(learner, add_replay_loader(run, config.batch_size), schedule)
    run.provide(EncoderOwner, EncoderOwner(policy.inputs, learner.optimiser))


class EncoderOnly(Learner):
    saved = ("inputs", "optimiser")

    def __init__(self, inputs: Inputs, optimiser: Optimiser) -> None:
        self.inputs, self.optimiser = inputs, optimiser

    def update(self, batch: Batch, clock: Clock) -> Update:
        self.inputs.observe(batch["obs"])
        nothing = batch["obs"].new_zeros(())
        return Update({"grad_norm": self.optimiser.minimise(nothing, clock.progress)})
