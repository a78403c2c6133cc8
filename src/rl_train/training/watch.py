"""Gathering the evidence for a run's findings. It reads the run, and changes nothing in it."""

import logging
import math
import shlex
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rl_train.core.protocols import Episode, TimeStep
from rl_train.core.rng import stream
from rl_train.core.state import State, Stateful
from rl_train.findings import probes
from rl_train.findings.diagnosis import Finding, diagnose
from rl_train.findings.evidence import (
    MAX_READINGS,
    MIN_STEPS,
    READINGS,
    Baseline,
    Evidence,
    Learning,
)
from rl_train.findings.tallies import Experience, Table
from rl_train.nets.policy import for_acting
from rl_train.sampling.collector import Rollout
from rl_train.system.text import figure
from rl_train.training.evaluations import Evaluations
from rl_train.training.run import Run
from rl_train.training.stopping import StopCondition
from rl_train.wiring.wiring import MAIN

READ_EVERY = 250  # steps, until the table of readings thins out
# The baseline takes a fiftieth of the budget or this long, whichever is more, up to these steps.
IDLE_SHARE, IDLE_SECONDS, IDLE_STEPS = 50, 2.0, 3_000
PROBED_STATES = 64
AT_BOUND = 0.99
# Collapsed: this share of a uniform choice's entropy, or that of a Gaussian whose sigma is 0.007.
ENTROPY_SHARE, ENTROPY_PER_ENTRY = 0.01, -3.5
OTHER_SIGNALS = {"intrinsic_reward", "replaced_reward", "uses_demos"}

log = logging.getLogger(__name__)


class Watch(Stateful):
    saved = ("seen", "readings")

    def __init__(
        self, run: Run, run_dir: Path, evaluations: Evaluations, end: StopCondition
    ) -> None:
        self.run, self.run_dir, self.evaluations, self.end = run, run_dir, evaluations, end
        self.is_on = run.clock.budget >= MIN_STEPS and run.task.is_simulated
        self.goals, reach = probes.goal_facts(run.task) if self.is_on else (None, None)
        self.seen, self.readings = Experience(reach), Table(READINGS, MAX_READINGS)
        self.baseline = Baseline()
        # A robot is never moved for it.
        self.lacks_baseline = self.is_on and not run.task.settings.single_instance
        self.told: set[str] = set()
        self.main = run.trainers.get(MAIN)
        # The learner's own, in which a goal task's rewards may have been given another scale.
        self.algo = getattr(self.main and self.main.learner, "config", run.parts["algo"])
        traits = {trait for part in run.parts.values() for trait in part.gives()}
        self.has_other_signal = bool(traits & OTHER_SIGNALS) or "demos" in run.checkpointed

    def wants_baseline(self, steps: int) -> bool:
        """Before the round that ends at `steps`. It is not saved, so a resume plays it again."""
        return self.lacks_baseline and steps >= MIN_STEPS and not self.evaluations.unfinished

    def play_baseline(self, has_to_stop: Callable[[], bool]) -> None:
        """In an environment of the evaluator's, whose episodes leave no trace."""
        evaluator, self.lacks_baseline = self.evaluations.evaluator, False
        assert evaluator is not None

        def limit() -> probes.Stepping:
            is_small = probes.at_most(self.run.clock.budget // IDLE_SHARE)
            has_steps, until = probes.at_most(IDLE_STEPS), time.perf_counter() + IDLE_SECONDS

            def goes_on() -> bool:
                has_time = time.perf_counter() < (self.end.deadline if is_small() else until)
                return has_time and has_steps() and not has_to_stop()

            return goes_on

        rng = stream(self.run.seed, "baseline")
        try:
            with torch.random.fork_rng(devices=[]):
                found = probes.baseline(evaluator.envs[0], rng, probes.IDLE_EPISODES, limit)
        except Exception:  # a run does not need it, and a lasting fault will show again
            log.debug("The idle baseline failed.", exc_info=True)
            return
        is_longer = found.idle and found.idle["length"].max() > (evaluator.max_steps or math.inf)
        self.baseline = found._replace(idle=None) if is_longer else found  # than evaluations are

    def after_round(self, rollout: Rollout) -> bool:
        """Whether it took a reading. If so, it warns of any new finding."""
        if not (self.is_on and rollout.columns):
            return False
        before = self.seen.steps
        self.seen.add(rollout.columns, [Episode(*episode) for _, episode in rollout.episodes])
        if before // READ_EVERY == self.seen.steps // READ_EVERY:
            return False
        if not self.readings.keeps_next:
            self.readings.add()
            return False
        self._read()
        for finding in self.findings():
            if finding["code"] not in self.told:
                self.told.add(finding["code"])
                log.warning("%s: %s", finding["code"], finding["message"])
        return True

    def findings(self, has_ended: bool = False) -> list[Finding]:
        if not self.is_on:
            return []
        run, actions, clock = self.run, self.run.task.spec.action, self.run.clock
        is_complete = has_ended and clock.steps >= clock.budget
        resume = f"rl-train {shlex.quote(f'resume={self.run_dir}')}"
        resume += f" steps={2 * clock.budget}" if is_complete else ""
        floor = ENTROPY_SHARE * float(np.log(actions.choices).sum())
        learning = Learning(
            self.readings,
            clock.budget,
            self.main.updates if self.main else None,
            value_range=self._value_range(),
            entropy_floor=ENTROPY_PER_ENTRY * actions.size if actions.continuous else floor,
            has_other_signal=self.has_other_signal,
            has_curriculum=run.curriculum is not None,
            absorbs_failures=bool(self.goals and getattr(self.algo, "absorbing_failures", False)),
            evaluation=self.evaluations.evaluation,
            best=self.evaluations.best,
            is_complete=is_complete,
            resume=resume if has_ended and not self.end.goal_met else None,
        )
        return diagnose(Evidence(self.seen, run.task.horizon, self.goals, self.baseline, learning))

    def summary(self, has_ended: bool) -> Mapping[str, Any]:
        idle = {"idle": probes.scores(self.baseline.idle)} if self.baseline.idle else {}
        return {**idle, "findings": self.findings(has_ended)}

    def trend(self) -> str:
        """For the screen: the last two fifths of the training episodes, and the idle baseline."""
        parts = []
        for column, name in ("return", "training return"), ("distance", "distance"):
            means = (self.seen.between(column, at, at + 0.2).mean for at in (0.6, 0.8))
            if shown := [figure(mean) for mean in means if not math.isnan(mean)]:
                parts.append(f"{name} {' -> '.join(shown)}")
        if idle := self.baseline.idle:
            parts.insert(0, f"idle return {figure(idle['return'].mean())}")
        return " | ".join(parts)

    def state_dict(self) -> State:
        return {"watch": super().state_dict()} if self.is_on else {}

    def load_state_dict(self, state: State) -> None:
        """A run that was not watched is so from here on."""
        if "watch" in state and self.is_on:
            super().load_state_dict(state["watch"])

    def _read(self) -> None:
        metrics, reach = self.main.metrics if self.main else {}, self.seen.reach
        updates = self.main.updates if self.main else 0
        value = metrics.get("q", math.nan) / getattr(self.algo, "reward_scale", 1.0)
        where = (reach.gap, float(np.linalg.norm(reach.sides))) if reach else (None, None)
        saturation = self._saturation() if updates else None
        self.readings.add(
            self.seen.steps, updates, value, metrics.get("entropy"), saturation, *where
        )

    @torch.no_grad()
    def _saturation(self) -> float | None:
        """The share of the greedy actions' entries that are at a bound, in stored states."""
        policy, buffer, spec = self.run.policy, self.run.buffer, self.run.task.spec
        is_ours = type(policy).__module__.startswith("rl_train.")  # known to act without a trace
        has_bounds = spec.action.continuous and spec.action.bounded
        if not (is_ours and has_bounds) or policy.plans or spec.obs.images:
            return None
        rows = buffer.rows(np.linspace(0, len(buffer) - 1, PROBED_STATES).astype(int))
        timestep = TimeStep(buffer.obs(rows), rows >= 0, np.zeros(len(rows), np.float32))
        with torch.random.fork_rng(devices=[]):
            action = for_acting(policy).act(timestep, policy.initial(len(rows)), None).action
        return float(np.mean(np.abs(action) >= AT_BOUND))

    def _value_range(self) -> tuple[float, float]:
        """In the task's units, with room for an entropy bonus and for an untrained network."""
        gamma, scale = getattr(self.algo, "gamma", None), getattr(self.algo, "reward_scale", 1.0)
        if self.has_other_signal or self.main is None or gamma is None:
            return -math.inf, math.inf
        steps = 1 / (1 - gamma) if gamma < 1 else self.run.task.horizon or self.seen.steps
        rewards = np.array([*self.seen.rewards, 0.0, self.goals.reward_there if self.goals else 0])
        bonus = min(self.main.metrics.get("alpha", 0.0), 1.0) * self.run.task.spec.action.size
        # A categorical critic starts in the middle of its support.
        untrained = max(1.0, *(abs(getattr(self.algo, end, 0) or 0) for end in ("v_min", "v_max")))
        room = (steps * bonus + untrained) / scale
        return steps * rewards.min() - room, steps * rewards.max() + room
