"""GoalGAN (Florensa et al. 2018): a least-squares GAN proposes goals of intermediate difficulty."""

from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from rl_train.core.protocols import Array, Report, Start
from rl_train.core.state import Stateful
from rl_train.envs.task import Task
from rl_train.goals.config import GoalGanConfig
from rl_train.goals.geometry import Geometry, geometry_of
from rl_train.goals.queue import GoalQueue
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser
from rl_train.replay.buffer import ReplayBuffer
from rl_train.wiring.interfaces import DistanceToTask
from rl_train.wiring.wiring import Wiring

LATENT_SIZE = 4
GAN_BATCH = 64
RECENT_EPISODES = 50
STEP_OUT = 0.4  # where the field runs from -1 to 1


def build(config: GoalGanConfig, run: Wiring) -> None:
    buffer, geometry = run.require(ReplayBuffer), geometry_of(run.task, config)
    goalgan = GeneratedGoals(run.task, buffer, geometry, run.rng("goals"), config)
    goalgan.join(run)
    run.provide(DistanceToTask, lambda: goalgan.gap)


def discriminator_loss(real: Tensor, label: Tensor, generated: Tensor) -> Tensor:
    """Scores should be 1 for goals labelled 1, and -1 for all others and for generated ones."""
    return (real - (2 * label - 1)).square().mean() + (generated + 1).square().mean()


class Gan(Stateful):
    """Works on goals scaled to [-1, 1]."""

    saved = ("generator", "discriminator", "generator_optimiser", "discriminator_optimiser")

    def __init__(self, size: int, config: GoalGanConfig) -> None:
        self.steps = config.gan_steps
        self.generator = Mlp([LATENT_SIZE, *config.hidden, size])
        self.discriminator = Mlp([size, *config.hidden, 1], activation="leaky_relu")
        self.generator_optimiser, self.discriminator_optimiser = (
            Optimiser(network.parameters(), config.lr, "rmsprop")
            for network in (self.generator, self.discriminator)
        )

    def generate(self, count: int) -> Tensor:
        return self.generator.forward(torch.randn(count, LATENT_SIZE)).tanh()

    @torch.enable_grad()
    def fit(self, goals: Array, labels: Array) -> None:
        real, label = torch.from_numpy(goals).float(), torch.from_numpy(labels).float()[:, None]
        # Good goals are often a few, so they make up half of each batch.
        weights = torch.where(label[:, 0] > 0, 1 / label.sum(), 1 / (1 - label).sum())
        discriminate = self.discriminator.forward
        for _ in range(self.steps):
            rows, generated = weights.multinomial(GAN_BATCH, True), self.generate(GAN_BATCH)
            loss = discriminator_loss(
                discriminate(real[rows]), label[rows], discriminate(generated.detach())
            )
            self.discriminator_optimiser.minimise(loss)
            self.generator_optimiser.minimise(discriminate(generated, frozen=True).square().mean())


class GeneratedGoals(GoalQueue):
    saved = ("gan", "archive", "trials", "visited", "intermediate_share")

    def __init__(
        self,
        task: Task,
        buffer: ReplayBuffer,
        geometry: Geometry,
        rng: np.random.Generator,
        config: GoalGanConfig,
    ) -> None:
        super().__init__(task, buffer, geometry, rng, config)
        self.config = config
        self.centre = np.tile((geometry.high + geometry.low) / 2, geometry.objects)
        self.half = np.tile((geometry.high - geometry.low) / 2, geometry.objects)
        self.gan = Gan(len(self.centre), config)
        self.archive = np.zeros((0, len(self.centre)))  # scaled
        self.trials: list[dict[str, Any]] = []  # goals not yet labelled, with their outcomes
        self.visited = np.zeros((0, len(self.centre)))  # where recent episodes went furthest
        self.intermediate_share = 0.0

    def observe_episode(self, first_obs: Array, path: Array) -> None:
        goal = first_obs[self.desired]
        furthest = path[np.linalg.norm(path - path[0], axis=-1).argmax()]
        self.visited = np.concatenate([self.visited, [furthest]])[-RECENT_EPISODES:]
        for trial in self.trials:
            if len(trial["outcomes"]) < self.config.trials and (trial["goal"] == goal).all():
                # At any step: exploration noise rarely lets an episode end on its goal.
                nearest = np.linalg.norm(path[1:] - goal, axis=-1).min()
                trial["outcomes"].append(bool(nearest <= self.geometry.radius))
                break

    def plan(self) -> list[Start]:
        c = self.config
        if len(self.visited) < c.new_goals:
            return []  # a few episodes first show what is within reach
        self._learn_from_trials()
        with torch.no_grad():
            generated = self.gan.generate(c.new_goals).numpy()
        new = (generated + self.rng.normal(0, c.noise, generated.shape)).clip(-1, 1)
        old = self.rng.permutation(self.archive)[: c.new_goals // 2]
        for goal in new:
            if cdist(self.archive, [goal]).min(initial=np.inf) > c.archive_spacing:
                self.archive = np.concatenate([self.archive, [goal]])
        goals = (self.centre + self.half * np.concatenate([new, old])).astype(np.float32)
        self.trials += [{"goal": goal, "outcomes": []} for goal in goals]

        seeds, starts = self.task.draw_starts(self.rng, len(goals) * c.trials)
        episodes = np.repeat(goals, c.trials, axis=0)
        self.record(goals, starts, np.linalg.norm(episodes - starts[:, self.desired], axis=-1))
        return [Start(seed, goal) for seed, goal in zip(seeds, episodes, strict=True)]

    def report(self) -> Report:
        report = {**super().report(), "goals/intermediate_share": self.intermediate_share}
        report.pop("goals/difficulty", None)  # its labels set that
        return report

    def _learn_from_trials(self) -> None:
        c = self.config
        tried = [trial for trial in self.trials if len(trial["outcomes"]) == c.trials]
        unfinished = [trial for trial in self.trials if len(trial["outcomes"]) < c.trials]
        self.trials = unfinished[-2 * c.new_goals :]
        rates = np.array([np.mean(trial["outcomes"]) for trial in tried])
        labels = (c.min_success <= rates) & (rates <= c.max_success)
        self.intermediate_share = float(labels.sum() / max(len(labels), 1))
        goals = np.array([trial["goal"] for trial in tried]).reshape(-1, len(self.centre))
        if not labels.any():  # there is nothing to imitate, so other goals stand in
            too_easy = len(rates) and np.median(rates) > c.max_success
            others = self._further_out(goals) if too_easy else self.visited
            goals = np.concatenate([goals, others])
            labels = np.concatenate([labels, np.ones(len(others), bool)])
        self.gan.fit(((goals - self.centre) / self.half).clip(-1, 1), labels)

    def _further_out(self, goals: Array) -> Array:
        """Each a step further from where episodes start."""
        away = (goals - self.task_starts[:, self.achieved].mean(0)) / self.half
        away /= np.linalg.norm(away, axis=-1, keepdims=True) + 1e-9
        return goals + STEP_OUT * self.half * away
