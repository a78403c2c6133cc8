"""MuZero's unrolled training and reanalysis (Schrittwieser et al. 2020)."""

from collections.abc import Hashable

import numpy as np
import torch
from torch.nn import functional

from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.algos.muzero.config import MuZeroConfig
from rl_train.core.protocols import Batch, Columns, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.nets.inputs import EncoderOwner, suits_variants
from rl_train.nets.muzero import MuZeroPolicy
from rl_train.ops.value_losses import two_hot_loss
from rl_train.replay.build import add_buffer, add_replay_loader, side_loader
from rl_train.replay.loader import NOT_STORED, Stage
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring


class UnrollTargets:
    """Turns windows into targets `[unroll + 1, batch]`, where entry k is k steps after the start.

    After a termination the game is over, and values and rewards are 0. After any other last step,
    there are no targets beyond that step's reward.
    """

    def __init__(self, unroll: int, n_step: int, gamma: float) -> None:
        self.unroll, self.n_step, self.gamma = unroll, n_step, gamma

    def __call__(self, batch: Columns) -> Columns:
        valid, count = batch["valid"], self.unroll + 1
        last, ended = valid.sum(0) - 1, batch["terminated"].any(0)
        reward, at = batch["reward"] * valid, np.arange(count)[:, None]
        # The last stored step has no root value after it, so a sum stops short of it.
        steps = np.where(ended, self.n_step, np.clip(last - at, 0, self.n_step))
        later = np.take_along_axis(batch["root_value"] * valid, at + steps, 0)
        value = self.gamma**steps * later
        for ahead in range(self.n_step):
            value += (ahead < steps) * self.gamma**ahead * reward[ahead : ahead + count]

        real = valid[:count]
        kept = ("weight", "action", "visits", "candidates")
        return {
            "row": np.where(real, batch["row"][:count], NOT_STORED),
            **{name: batch[name][:count] for name in kept if name in batch},
            "obs": batch["obs"][:1],
            "value": value.astype(np.float32),
            "reward": np.concatenate([reward[:1], reward[: self.unroll]]),  # on arriving
            "over": ~real & ended,
            "has_policy": real,
            "has_value": real | ended,
            "has_reward": (at > 0) & ((at <= last + 1) | ended),
        }


class MuZeroLearner(Learner):
    saved = ("policy", "optimiser")
    cuda_graphs = False

    def __init__(self, config: MuZeroConfig, policy: MuZeroPolicy) -> None:
        self.config, self.policy = config, policy
        self.optimiser = make_optimiser(config, policy.parameters())

    @classmethod
    def build(cls, config: MuZeroConfig, run: Wiring) -> None:
        shape = {"state_size", "simulations", "candidates", "value_limit", "gamma"}
        search = config.model_dump(include=shape)
        policy = make_policy(MuZeroPolicy, config, config.critic, run, **search)
        run.policy = run.behaviour = policy
        add_buffer(run, config.round_steps, run.replay_capacity)
        if config.reanalyse:
            size, reanalysis = 4 * config.batch_size, Reanalysis(policy, run.rng("reanalysis"))
            states = side_loader(run, "reanalysis", size)
            schedule = PerStep(config.reanalyse / size, config.learning_starts)
            run.trainers["reanalysis"] = Trainer(reanalysis, states, schedule)
        loader = add_replay_loader(run, config.batch_size, config.unroll + config.n_step + 1)
        loader.add(Stage.FOLD, UnrollTargets(config.unroll, config.n_step, config.gamma))
        learner = cls(config, policy)
        schedule = PerStep(config.updates_per_step, config.learning_starts)
        run.trainers[MAIN] = Trainer(learner, loader, schedule)
        run.provide(EncoderOwner, EncoderOwner(policy.inputs, learner.optimiser))

    @property
    def names_variants(self) -> bool:
        return suits_variants(self.policy.inputs, self.optimiser)

    def prepare(self) -> Hashable:
        return () if self.names_variants else None

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, policy = self.config, self.policy
        policy.inputs.observe(batch["obs"])
        states = [state := policy.represent(policy.inputs.forward(batch["obs"][0]))]
        for action in batch["action"][:-1]:
            states.append(state := policy.advance(state, action))
            # Halves the gradient into the next step, and not the one into the heads.
            state = 0.5 * (state + state.detach())
        heads = policy.predict(torch.stack(states))

        each_candidate = heads.params[:, :, None].expand(*batch["visits"].shape, -1)
        log_prob = policy.distribution.log_prob(each_candidate, batch["candidates"])
        over = functional.binary_cross_entropy_with_logits(
            heads.over, batch["over"].float(), reduction="none"
        )
        terms = {
            "actor_loss": -(batch["visits"] * log_prob).sum(-1) * batch["has_policy"],
            "entropy": policy.distribution.entropy(heads.params) * batch["has_policy"],
            "critic_loss": two_hot_loss(heads.value, batch["value"], policy.atoms)
            * batch["has_value"],
            "reward_loss": two_hot_loss(heads.reward, batch["reward"], policy.atoms)
            * batch["has_reward"],
            "over_loss": over * batch["has_value"],
        }
        weight = batch["weight"][0] if "weight" in batch else 1.0
        means = {name: (weight * (t[0] + t[1:].mean(0))).mean() for name, t in terms.items()}
        loss = means["actor_loss"] + means["reward_loss"] + means["over_loss"]
        loss = loss + c.value_weight * means["critic_loss"] - c.entropy_weight * means["entropy"]
        norm = self.optimiser.minimise(loss, clock.progress)

        priority = (policy.expected(heads.value.detach()) - batch["value"]).abs()
        return Update({**means, "grad_norm": norm}, write_back={"priority": priority})


class Reanalysis(Learner):
    """Searches stored states again with the current networks, and writes the new targets back."""

    saved = ("rng",)

    def __init__(self, policy: MuZeroPolicy, rng: np.random.Generator) -> None:
        self.policy, self.rng = policy, rng

    @torch.no_grad()
    def update(self, batch: Batch, clock: Clock) -> Update:
        found = self.policy.search(batch["obs"][0], self.rng, noisy=True)
        fresh = {name: self.policy.tensor(values)[None] for name, values in found.items()}
        change = (fresh["root_value"] - batch["root_value"]).abs()
        return Update({"value_change": change}, write_back=fresh)
