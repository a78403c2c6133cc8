"""Settings of the off-policy actor-critics: DDPG, TD3, SAC and their variants."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from rl_train.algos.settings import Exploration, OffPolicy
from rl_train.core.settings import Count, CountOrZero, NonNegative, Positive

if TYPE_CHECKING:
    from rl_train.algos.q_actor_critic import QActorCritic
    from rl_train.assembly import Assembly


class QActorCriticSettings(OffPolicy):
    critic_lr: Positive | None = None  # None: lr
    critics: Count = 2
    actor_every: Count = 1  # critic updates for each actor update
    burn_in: CountOrZero = 0  # updates that train the critics alone
    action_penalty: NonNegative = 0.0  # times the actor's mean squared action
    trust_region: Positive | None = None  # TRAC's limit on a step, for each action dimension
    clip_to_task: bool = True  # keep targets within what a sparse goal task can pay
    target_limit: Positive | None = None  # keep targets within plus or minus this

    def needs(self) -> set[str]:
        return {"continuous", "bounded"}

    def gives(self) -> set[str]:
        return super().gives() | {"critic", "control", "encoder", "judge"}

    def attach(self, run: Assembly) -> None:
        from rl_train.nets.control import Control
        from rl_train.nets.inputs import EncoderOwner
        from rl_train.ops.returns import value_bounds

        goals = run.task.goals
        if goals and goals.reward_range and "replaced_reward" not in run.traits:
            low, high = (self.reward_scale * reward for reward in goals.reward_range)
            run.value_bounds = value_bounds(low, high, self.gamma)
        limit = self.target_limit or math.inf
        low, high = (self.clip_to_task and run.value_bounds) or (-limit, limit)
        learner = self.make_learner(run, (max(low, -limit), min(high, limit)))
        run.value = learner.value
        run.encoder_owner = EncoderOwner(
            learner.actor.inputs, learner.critic_optimiser, learner.judge
        )
        noise = self.explore.noise(self.learning_starts, run.clock.budget)
        run.control = Control(self.gamma, noise, self.reward_scale, learner.actor, learner.critics)
        self.train_from_replay(run, learner.actor, learner)

    def make_learner(self, run: Assembly, target_range: tuple[float, float]) -> QActorCritic:
        raise NotImplementedError


class TD3(QActorCriticSettings):
    actor_every: Count = 2
    target_every: Count = 2
    target_noise: NonNegative = 0.2
    target_noise_clip: NonNegative = 0.5
    explore: Exploration = Exploration(sigma=0.1)

    def make_learner(self, run: Assembly, target_range: tuple[float, float]) -> QActorCritic:
        from rl_train.algos.td3 import TD3Learner
        from rl_train.nets.actors import DeterministicActor

        layout = self.input_layout(run)
        actor = DeterministicActor(run.spec, layout, self.hidden, **self.mlp_options())
        self.place(run, actor)
        return TD3Learner(self, actor, run.device, target_range)


class SAC(QActorCriticSettings):
    alpha: Positive = 1.0  # the entropy's weight, or its first value if it is learned
    learn_alpha: bool = True
    alpha_lr: Positive | None = None  # None: lr
    entropy_per_dimension: float = -1.0  # the entropy that a learned alpha aims for
    prior: Literal["uniform", "normal"] = "uniform"
    value_network: bool = False  # bootstrap from a learned V, as the first SAC paper does
    reparameterise: bool = True  # False: the score-function gradient
    output_penalty: NonNegative = 0.0  # on the Gaussian's mean and log deviation
    target_critics: Count | None = None  # the target is the least of this many; None: of all
    actor_critics: Literal["min", "mean"] = "min"  # what the actor maximises

    @model_validator(mode="after")
    def _subset_fits(self) -> Self:
        if (self.target_critics or 0) > self.critics:
            raise ValueError("target_critics cannot be more than critics")
        return self

    def make_learner(self, run: Assembly, target_range: tuple[float, float]) -> QActorCritic:
        from rl_train.algos.sac import SACLearner
        from rl_train.nets.actors import SquashedGaussianActor

        layout = self.input_layout(run)
        actor = SquashedGaussianActor(run.spec, layout, self.hidden, **self.mlp_options())
        self.place(run, actor)
        return SACLearner(self, actor, run.device, target_range)
