"""Settings of the discrete value methods: DQN, SARSA, C51 and Rainbow."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from rl_train.algos.settings import Exploration, OffPolicy
from rl_train.core.settings import Count, Fraction, NonNegative, Positive, Widths

if TYPE_CHECKING:
    from rl_train.algos.q_learning import QLearner
    from rl_train.assembly import Assembly
    from rl_train.data.feed import ReplayFeed
    from rl_train.nets.action_values import ActionValues


class ValueMethod(OffPolicy):
    lr: Positive = 1e-3
    batch_size: Count = 128
    hidden: Widths = [96, 96]
    max_grad_norm: Positive | None = 10.0
    updates_per_step: NonNegative = 0.25
    round_steps: Count = 64
    tau: Fraction = 0.02
    explore: Exploration = Exploration(epsilon=1.0, final_scale=0.04, decay_fraction=0.16)
    double: bool = True  # the online network chooses the next action
    dueling: bool = False
    noisy: NonNegative = 0.0  # the first scale of learned noise on the weights

    def needs(self) -> set[str]:
        return {"discrete"}

    def gives(self) -> set[str]:
        return super().gives() | {"encoder", "judge"}

    def train(self, run: Assembly, learner: QLearner) -> None:
        from rl_train.nets.inputs import EncoderOwner

        self.train_from_replay(run, learner.network, learner)
        run.encoder_owner = EncoderOwner(learner.network.inputs, learner.optimiser, learner.judge)

    def network(self, run: Assembly, support: tuple[float, float, int] | None) -> ActionValues:
        from rl_train.nets.action_values import ActionValues

        layout = self.input_layout(run), self.hidden, self.dueling, self.noisy, support
        return self.place(run, ActionValues(run.spec, *layout, **self.mlp_options()))


class DQN(ValueMethod):
    huber: Positive | None = 1.0  # None: squared error

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.dqn import DQNLearner

        self.train(run, DQNLearner(self, self.network(run, None)))


class Sarsa(DQN):
    def make_feed(self, run: Assembly) -> ReplayFeed:
        from rl_train.algos.dqn import NextAction
        from rl_train.data.feed import Stage

        feed = super().make_feed(run)
        feed.add(Stage.AUGMENT, NextAction(run.store))
        return feed


class C51(ValueMethod):
    optimiser_eps: Positive = 1e-4
    atoms: Annotated[int, Field(ge=2)] = 101
    v_min: float = -100.0
    v_max: float = 100.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.v_min >= self.v_max:
            raise ValueError("v_min must be below v_max")
        return self

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.c51 import C51Learner

        network = self.network(run, (self.v_min, self.v_max, self.atoms))
        self.train(run, C51Learner(self, network))
