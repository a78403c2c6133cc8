"""The student acts, the teacher labels, and all that has been labelled is replayed."""

from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.algos.distill.config import DistillConfig
from rl_train.algos.distill.teacher import LABEL, Supervised, read_teacher
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.nets.inputs import OBSERVE_EVERY
from rl_train.nets.stochastic import FORBIDDEN_LOGIT, StochasticActor
from rl_train.ops.actions import action_loss
from rl_train.replay.build import add_buffer, side_loader
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring


class DistillLearner(Learner):
    saved = ("actor", "optimiser", "updates")

    def __init__(self, config: DistillConfig, actor: StochasticActor) -> None:
        self.actor, self.optimiser = actor, make_optimiser(config, actor.parameters())
        self.updates = 0

    @classmethod
    def build(cls, config: DistillConfig, run: Wiring) -> None:
        # In the checkpoint, since its own run may go on training.
        teacher = run.keep("teacher", read_teacher(config.teacher, run.spec).to(run.device.where))
        actor = make_policy(StochasticActor, config, config.actor, run, log_std=config.log_std)
        if actor.log_std is not None:
            actor.log_std.requires_grad_(False)
        run.policy, run.behaviour = actor, Supervised(actor, teacher)
        add_buffer(run, config.round_steps, run.replay_capacity)
        loader = run.provide(BatchLoader, side_loader(run, MAIN, config.batch_size))
        run.trainers[MAIN] = Trainer(cls(config, actor), loader, PerStep(config.updates_per_step))

    def observe_batch(self, batch: Batch) -> None:
        if self.updates % OBSERVE_EVERY == 0:
            self.actor.inputs.observe(batch["obs"])
        self.updates += 1

    def update(self, batch: Batch, clock: Clock) -> Update:
        actor, obs = self.actor, batch["obs"][0]
        prediction = actor.network.forward(actor.inputs.forward(obs))
        if (allowed := actor.spec.obs.allowed(obs)) is not None:
            prediction = prediction.masked_fill(~allowed, FORBIDDEN_LOGIT)
        loss = action_loss(prediction, batch[LABEL][0], actor.spec.action).mean()
        norm = self.optimiser.minimise(loss, clock.progress)
        return Update({"actor_loss": loss, "grad_norm": norm})
