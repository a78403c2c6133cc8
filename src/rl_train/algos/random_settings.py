"""`algo=random`: a baseline, and with `represent=` a way to train an encoder on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_train.algos.settings import Algo
from rl_train.core.schedule import PerStep
from rl_train.core.settings import Count, CountOrZero, Positive

if TYPE_CHECKING:
    from rl_train.assembly import Assembly


class Random(Algo):
    lr: Positive = 1e-3
    batch_size: Count = 64
    round_steps: Count = 100
    learning_starts: CountOrZero = 1000
    updates_per_step: Positive = 0.25

    def gives(self) -> set[str]:
        return {"encoder"}

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.encoder_only import EncoderOnly
        from rl_train.data.feed import Feed
        from rl_train.data.job import Job
        from rl_train.nets.inputs import EncoderOwner
        from rl_train.nets.policy import RandomPolicy

        if "encoded" not in run.traits:
            run.policy = run.behaviour = RandomPolicy(run.spec)
            run.feed = Feed(run.collect(self.round_steps), run.device.where)
            return
        policy = self.place(run, RandomPolicy(run.spec, self.input_layout(run)))
        run.policy = run.behaviour = policy
        run.collect(self.round_steps, run.replay_capacity)
        assert policy.inputs is not None
        learner = EncoderOnly(policy.inputs, self.optimise(policy.parameters()))
        schedule = PerStep(self.updates_per_step, self.learning_starts)
        run.jobs["algo"] = Job(learner, run.replay(self.batch_size), schedule)
        run.encoder_owner = EncoderOwner(policy.inputs, learner.optimiser)
