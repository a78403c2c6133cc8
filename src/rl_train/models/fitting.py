"""Refitting the ensemble, at a cost that does not grow with the replay buffer."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rl_train.core.protocols import Batch, Columns, Learner, Update
from rl_train.core.rng import stream
from rl_train.core.schedule import Clock, Every
from rl_train.envs.goals.rules import GoalRules
from rl_train.models.config import ModelConfig
from rl_train.models.endings import TaskEnding, balanced_rows
from rl_train.models.ensemble import Ensemble, Output
from rl_train.models.simulator import Simulator
from rl_train.nets.control import Control
from rl_train.nets.optimiser import Optimiser
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import sampled_loader
from rl_train.replay.held_out import is_held_out
from rl_train.wiring.interfaces import PredictStates
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring

HELD_OUT_ONE_IN = 5
MAX_HELD_OUT = 1000
MIN_GAIN = 0.01  # of a member's held-out error, to count as progress
BOUNDS_PENALTY = 0.01
STEPS_BETWEEN_CHECKS = 25


def build(config: ModelConfig, run: Wiring) -> None:
    buffer, control = run.require(ReplayBuffer), run.require(Control)
    obs, rules = run.spec.obs, run.task.goals
    state = obs.size if rules is None else obs.desired.start
    sizes = config.model_dump(include={"hidden", "members", "elites", "ending_hidden"})
    ensemble, ending = Ensemble(state, run.spec.action.size, **sizes), TaskEnding.of(run.task)
    learner = EnsembleLearner(config, ensemble.to(run.device.where), rules, ending)
    loader = sampled_loader(run, "model", partial(bounded_sample, buffer, config.max_transitions))
    schedule = Every(config.every, control.noise.random_steps)
    run.train_before_main("model", Trainer(learner, loader, schedule))

    simulator = run.provide(Simulator, Simulator(ensemble, obs, rules, control, run.clock, ending))
    run.provide(PredictStates, simulator.predict_states)
    seed, clock = run.seed, run.clock
    run.hooks.reporters.append(lambda: simulator.drift(buffer, stream(seed, "drift", clock.steps)))


def bounded_sample(buffer: ReplayBuffer, max_size: int, rng: np.random.Generator) -> Columns:
    """Up to `max_size` distinct transitions, half of them the newest."""
    older = max(len(buffer) - max_size // 2, 0)
    drawn = rng.choice(older, min(older, max_size // 2), replace=False)
    rows = buffer.rows(np.concatenate([drawn, np.arange(older, len(buffer))]))
    return {**buffer.gather(rows), "held_out": is_held_out(rows, HELD_OUT_ONE_IN)}


def gaussian_loss(output: Output, target: Tensor) -> Tensor:
    """Twice the negative log-likelihood, without its constant, of each entry."""
    return (output.mean - target).square() / output.log_variance.exp() + output.log_variance


class EnsembleLearner(Learner):
    saved = ("ensemble", "optimiser")

    def __init__(
        self,
        config: ModelConfig,
        ensemble: Ensemble,
        rules: GoalRules | None,
        task_ending: TaskEnding | None,
    ) -> None:
        self.config, self.ensemble, self.rules = config, ensemble, rules
        self.task_ending = task_ending
        self.optimiser = Optimiser(
            ensemble.parameters(), config.lr, weight_decay=config.weight_decay
        )

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, ensemble = self.config, self.ensemble
        state, after = (batch[name][:, : ensemble.outcomes - 1] for name in ("obs", "next_obs"))
        reward = batch["reward"][:, None] * (self.rules is None)
        inputs, change = (
            torch.cat([state, batch["action"]], -1),
            torch.cat([after - state, reward], -1),
        )
        ensemble.observe(inputs, change, torch.cat([after, reward], -1))
        x, target = ensemble.inputs.forward(inputs), ensemble.changes.forward(change)
        ended, next_x = self._endings(batch), ensemble.scaled(after)
        if self.task_ending is not None:
            self.task_ending.check(batch["next_obs"], ended)
        classifier = ensemble.ending if ensemble.ending and ensemble.ending.observe(ended) else None
        held, training = (mask.nonzero()[:, 0] for mask in (batch["held_out"], ~batch["held_out"]))
        if not (len(held) and len(training)):  # a handful of transitions
            held = training = torch.arange(len(x), device=x.device)
        held = held[torch.randperm(len(held))[:MAX_HELD_OUT]]

        best_error, best = self._errors(x[held], target[held]), ensemble.mlp.flat.detach().clone()
        steps = stalled = 0
        while steps < c.max_steps and stalled <= c.patience:
            for _ in range(min(STEPS_BETWEEN_CHECKS, c.max_steps - steps)):
                rows = training[torch.randint(len(training), (ensemble.members, c.batch_size))]
                loss, likelihood = self._loss(x[rows], target[rows], ended[rows])
                if classifier is not None:
                    rows = balanced_rows(ended, c.batch_size)
                    loss = loss + classifier.loss(next_x[rows], ended[rows])
                self.optimiser.minimise(loss)
                steps += 1
            error = self._errors(x[held], target[held])
            stalled = 0 if (error < (1 - MIN_GAIN) * best_error).any() else stalled + 1
            self._copy_members(error < best_error, ensemble.mlp.flat.detach(), best)
            best_error = torch.fmin(best_error, error)

        ensemble.mlp.flat.detach().copy_(best)
        missed = torch.zeros_like(best_error)
        if classifier is not None:
            rows = balanced_rows(ended, MAX_HELD_OUT)
            missed = self._ending_errors(state[rows], x[rows], ended[rows])
        ensemble.elite.copy_((best_error + missed).argsort()[: len(ensemble.elite)])
        return Update(
            {
                "training_loss": likelihood,
                "validation_loss": best_error[ensemble.elite],
                "ending_error": None if classifier is None else missed[ensemble.elite],
                "steps": steps,
            }
        )

    def _endings(self, batch: Batch) -> Tensor:
        """The model never sees the goal, so it learns the other endings, such as a fall."""
        ended = batch["terminated"].clone()
        if (rules := self.rules) is not None and ended.any():
            seen = batch["next_obs"][ended].cpu().numpy()
            goals = seen[:, rules.obs.achieved], seen[:, rules.obs.desired]
            explained = rules.terminated(*goals) | rules.reached(*goals)
            ended[batch["terminated"]] = torch.from_numpy(~explained).to(ended.device)
        return ended

    def _loss(self, x: Tensor, target: Tensor, ended: Tensor) -> tuple[Tensor, Tensor]:
        """And its likelihood term, unweighted."""
        output = self.ensemble.forward(x)
        likelihood = gaussian_loss(output, target)
        # Weighted by the standard deviation, or easy entries dominate (Seitzer et al. 2022).
        loss = (likelihood * (0.5 * output.log_variance.detach()).exp()).mean()
        if self.ensemble.ending is None:
            logit = output.end_logit.squeeze(-1)
            loss = loss + functional.binary_cross_entropy_with_logits(logit, ended.float())
        low, high = self.ensemble.variance_bounds
        return loss * len(x) + BOUNDS_PENALTY * (high - low).mean(), likelihood.detach()

    @torch.no_grad()
    def _ending_errors(self, state: Tensor, x: Tensor, ended: Tensor) -> Tensor:
        """Of each member: the Brier score of the endings of the states that it predicts."""
        ensemble = self.ensemble
        assert ensemble.ending is not None
        change = ensemble.changes.inverse(ensemble.forward(x.expand(ensemble.members, -1, -1)).mean)
        chance = ensemble.ending(ensemble.scaled(state + change[..., :-1]))
        return (chance - ended.float()).square().mean(1)

    @torch.no_grad()
    def _errors(self, x: Tensor, target: Tensor) -> Tensor:
        output = self.ensemble.forward(x.expand(self.ensemble.members, -1, -1))
        return (output.mean - target).square().mean((1, 2))

    def _copy_members(self, chosen: Tensor, source: Tensor, into: Tensor) -> None:
        layers = self.ensemble.mlp.layers
        for theirs, ours in zip(layers(source), layers(into), strict=True):
            for new, old in zip(theirs, ours, strict=True):
                old[chosen] = new[chosen]
