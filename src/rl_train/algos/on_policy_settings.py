"""Settings of the policy-gradient methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from rl_train.algos.settings import Algo, InputSettings
from rl_train.core.schedule import Decay, PerRound, PerStep
from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Positive, Widths

if TYPE_CHECKING:
    from rl_train.algos.on_policy import OnPolicyLearner
    from rl_train.assembly import Assembly
    from rl_train.nets.stochastic import StochasticActor


class PolicyGradient(Algo):
    hidden: Widths = [64, 64]
    activation: Literal["relu", "tanh", "leaky_relu"] = "tanh"
    init: Literal["fan_in", "xavier", "orthogonal"] = "orthogonal"
    output_scale: Positive = 0.01  # the actor's; the critic's is 1
    optimiser_eps: Positive = 1e-5
    max_grad_norm: Positive | None = 0.5
    inputs: InputSettings = InputSettings(normalise=True)
    distribution: Literal["gaussian", "beta"] = "gaussian"  # of continuous actions
    log_std: float = -0.5  # at first
    std_from_state: bool = False
    value_weight: NonNegative = 0.5
    entropy_weight: NonNegative = 0.0
    recurrent: bool = False

    def needs(self) -> set[str]:
        return {"continuous", "bounded"} if self.distribution == "beta" else set()

    def gives(self) -> set[str]:
        return {"learner", "encoder", "judge"}

    def actor(self, run: Assembly, **memory: Any) -> StochasticActor:
        from rl_train.nets.stochastic import StochasticActor

        head = self.distribution == "beta", self.log_std, self.std_from_state
        options = {**memory, **self.mlp_options()}
        actor = StochasticActor(run.spec, self.input_layout(run), self.hidden, *head, **options)
        run.policy = run.behaviour = self.place(run, actor)
        return actor


class OnPolicy(PolicyGradient):
    rollout: Count = 2048  # steps, over all environments, for each update
    gae_lambda: Fraction = 0.95  # 1: n-step returns to the rollout's end
    normalise_advantage: bool = True
    normalise_reward: bool = True  # by the running deviation of discounted returns
    memory: Count = 64  # the width of a recurrent policy's state
    sequence_length: Count = 16  # steps through which gradients flow back
    previous_action: bool = False  # as inputs of the memory
    previous_reward: bool = False
    trust_region: Positive | None = None  # TRAC's limit on a step, for each action dimension

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import Feed
        from rl_train.data.job import Job
        from rl_train.nets.inputs import EncoderOwner

        seen = {"sees_action": self.previous_action, "sees_reward": self.previous_reward}
        actor = self.actor(run, **({"memory": self.memory, **seen} if self.recurrent else {}))
        run.feed = Feed(run.collect(self.rollout), run.device.where)
        learner = self.make_learner(run, actor)
        run.jobs["algo"] = Job(learner, run.feed, PerRound())
        run.encoder_owner = EncoderOwner(actor.inputs, learner.optimiser, learner.judge)

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        raise NotImplementedError


class A2C(OnPolicy):
    lr: Positive = 1e-3
    rollout: Count = 64
    batch_size: Count = 4096  # a rollout up to this size is one gradient step

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        from rl_train.algos.a2c import A2CLearner

        return A2CLearner(self, actor, run.device)


class PPO(OnPolicy):
    batch_size: Count = 128
    epochs: Count = 10
    clip: Positive = 0.2
    clip_schedule: Decay = "constant"
    value_clip: Positive | None = None
    ratio_cap: Positive = 1000.0

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        from rl_train.algos.ppo import PPOLearner

        return PPOLearner(self, actor, run.device)


class CPPO(PPO):
    cost_limit: NonNegative = 25.0  # on an episode's undiscounted cost
    cost_scale: Positive = 10.0  # divides costs and the limit
    final_cost_limit: NonNegative | None = None  # takes over at...
    limit_changes_at: CountOrZero = 0  # ...this step
    kp: NonNegative = 0.1
    ki: NonNegative = 0.01
    kd: NonNegative = 0.0
    smoothing: Fraction = 0.95  # of the proportional and derivative terms
    derivative_delay: Count = 1  # rollouts
    objective: Literal["sum", "difference", "plain"] = "sum"
    balancing: Literal["none", "kl", "gradient"] = "none"
    quadratic_weight: NonNegative = 0.0
    cost_value_weight: NonNegative = 1.0  # relative to the reward critic's

    def needs(self) -> set[str]:
        return super().needs() | {"cost"}

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        from rl_train.algos.cppo import CPPOLearner

        return CPPOLearner(self, actor, run.device)


class TRPO(OnPolicy):
    lr: Positive = 1e-3  # the critic's
    batch_size: Count = 128  # the critic's
    epochs: Count = 10  # the critic's
    max_kl: Positive = 0.01
    damping: NonNegative = 0.1
    cg_steps: Count = 15
    backtracks: Count = 10
    backtrack_ratio: Fraction = 0.8

    @model_validator(mode="after")
    def _own_trust_region(self) -> Self:
        if self.recurrent or self.trust_region:
            raise ValueError(
                "trpo takes neither algo.recurrent nor algo.trust_region; a2c, ppo and vmpo do"
            )
        return self

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        from rl_train.algos.trpo import TRPOLearner

        return TRPOLearner(self, actor, run.device)


class VMPO(OnPolicy):
    lr: Positive = 1e-3
    rollout: Count = 512
    batch_size: Count = 512
    epochs: Count = 8
    value_weight: NonNegative = 1.0
    max_grad_norm: Positive | None = 10.0
    std_from_state: bool = True
    log_std: float = 0.0
    normalise_advantage: bool = False  # PopArt and the temperature set the scale
    normalise_reward: bool = False
    multiplier_lr: Positive = 1e-2
    temperature_bound: Positive = 0.1
    kl_bound: Positive = 0.01  # categorical and Beta policies
    mean_bound: Positive = 0.0075  # Gaussian policies
    spread_bound: Positive = 1e-3
    popart_rate: Fraction = 0.1  # for each rollout; 0 turns PopArt off

    def make_learner(self, run: Assembly, actor: StochasticActor) -> OnPolicyLearner:
        from rl_train.algos.vmpo import VMPOLearner

        return VMPOLearner(self, actor, run.device)


class VTrace(PolicyGradient):
    lr: Positive = 1e-3
    batch_size: Count = 16  # sequences
    n_step: Count = 16  # the length of each
    round_steps: Count = 64
    learning_starts: CountOrZero = 0
    updates_per_step: Positive = 1 / 32
    entropy_weight: NonNegative = 0.001
    rho_clip: Positive = 1.0
    c_clip: Positive = 1.0
    normalise_advantage: bool = True
    reward_scale: Positive = 0.1

    @model_validator(mode="after")
    def _has_no_memory(self) -> Self:
        if self.recurrent:
            raise ValueError("vtrace does not take algo.recurrent; a2c, ppo and vmpo do")
        return self

    def gives(self) -> set[str]:
        return super().gives() | {"replay"}

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.vtrace import VTraceLearner
        from rl_train.data.job import Job
        from rl_train.nets.inputs import EncoderOwner

        learner = VTraceLearner(self, self.actor(run), run.device)
        run.collect(self.round_steps, run.replay_capacity)
        feed = run.replay(self.batch_size, self.n_step, across_episodes=True)
        run.jobs["algo"] = Job(learner, feed, PerStep(self.updates_per_step, self.learning_starts))
        run.encoder_owner = EncoderOwner(learner.actor.inputs, learner.optimiser, learner.judge)
