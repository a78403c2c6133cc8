"""The one training loop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from rl_train.config.run_config import RunConfig
from rl_train.core.errors import Interrupted
from rl_train.core.protocols import Episode
from rl_train.core.state import State
from rl_train.evaluation.evaluator import statistics
from rl_train.sampling.collector import Rollout
from rl_train.sampling.sampler import Sampler
from rl_train.system.signals import StopRequest
from rl_train.system.stuck import PATIENCE_SECONDS, Stuck
from rl_train.training import plan
from rl_train.training.callbacks import Callbacks
from rl_train.training.checkpoints import Checkpointer
from rl_train.training.display import Observer
from rl_train.training.evaluations import EvaluationFailed, Evaluations
from rl_train.training.faults import EVALUATION, TRAINING, Faults
from rl_train.training.logger import Logger
from rl_train.training.policies import PolicyFiles
from rl_train.training.run import Run
from rl_train.training.stopping import StopCondition
from rl_train.training.watch import Watch

PIECE_SECONDS = 1.0  # a longer round pauses this often, for a checkpoint or a stop


@dataclass
class Loop:
    run: Run
    settings: RunConfig
    sampler: Sampler
    evaluations: Evaluations
    logger: Logger
    policies: PolicyFiles
    checkpoints: Checkpointer
    end: StopCondition
    watch: Watch
    observer: Observer
    callbacks: Callbacks
    faults: Faults
    stop: StopRequest
    overlaps_evaluation: bool = False
    # While a simulator is at work, the run can be saved as it was before, with these generators.
    at_rest: State | None = None
    is_unsavable: bool = False
    saved_at: tuple[int, int] = (0, 0)
    rescuing: threading.Lock = field(default_factory=threading.Lock)

    def train(self) -> None:
        """Returns when the run has finished. Raises `Interrupted` after a signal's checkpoint."""
        self.saved_at = self._position()
        try:
            if self.evaluations.evaluation_pending:
                self._evaluate()
                self._checkpoint()
            elif self.evaluations.unfinished:
                self._checkpoint()
            while not self.end.is_met:
                self._round()
        except Exception:
            if self.at_rest is None:  # else a checkpoint will hold it
                self.is_unsavable = True  # the failure may have come in mid-update
                with suppress(Exception):  # the first error is the one to report
                    self._advance_evaluation()
            raise
        self.faults.forget()

    def _round(self) -> None:
        clock, envs, settings = self.run.clock, self.run.buffer.envs, self.settings
        length = min(self.run.rounds.length, -(-(clock.budget - clock.steps) // envs))
        whole_round = length == self.run.rounds.length
        if self._evaluation_is_overdue(length):
            self._finish_evaluation()
        if not whole_round:
            # A longer budget would not cut this round short, so an extension resumes from here.
            self._checkpoint()
        if self.watch.wants_baseline(clock.steps + length * envs):
            self._play_baseline()

        if rollout := self._collect(length):
            self.is_unsavable = not whole_round
            self._learn(rollout, length)
            # A robot may wait for a person.
            self.stop.waits.knows_pace = not self.run.task.settings.single_instance

        self._stop_if_asked()
        if evaluates := self._is_due(settings.eval.every, length):
            self._evaluate()
        elif self._is_due(settings.log.every, length):
            self.logger.log({})
        if self.callbacks.failure:
            self._checkpoint()
            raise self.callbacks.failure
        if self._stop_if_asked() and not evaluates:  # by a callback that read the metrics
            self._evaluate()
        if self.evaluations.unfinished and self.sampler.is_collecting():
            self._advance_evaluation(self.sampler.is_collecting)
        if self._is_due(settings.checkpoint.every, length):
            self._checkpoint()
        if not self.end.is_met:
            self._pause()

    def rescue(self, error: BaseException) -> None:
        """Saves the work before a simulator's failure. If that hangs, another thread calls."""
        with self.rescuing, suppress(Exception):  # the simulator's error is the one to report
            generators, self.at_rest = self.at_rest, None
            if isinstance(error, Stuck) and not error.hung:
                self.faults.leave()
            if generators and self._position() != self.saved_at:
                self.checkpoints.snapshot.set_generators(generators)
                self._save()

    def whereabouts(self) -> str:
        """A clause about the simulator's work, if it is at any."""
        match self.faults.place:
            case None:
                return ""
            case phase, step if phase == EVALUATION:
                return f", in the evaluation at step {step}"
        return f", {self.sampler.whereabouts(self.run.clock)}"

    def summarise(self, status: str, error: str | None = None) -> None:
        entries = {"eval": self.evaluations.evaluation, "checkpoint_step": self.checkpoints.step}
        entries |= {"stopped_by": self.end.stopped_by} if self.end.stopped_by else {}
        entries |= self.watch.summary(has_ended=status == "finished")
        self.logger.write_summary(status, {**entries, **({"error": error} if error else {})})

    def _collect(self, length: int) -> Rollout | None:
        """None if `max_minutes` cannot wait for the rest of a long round."""
        clock, seconds = self.run.clock, PIECE_SECONDS
        if self.faults.came_at(TRAINING, clock.steps):  # lose not a step to it a second time
            seconds = 0.0
            if self._position() != self.saved_at:
                self._save()
        while True:
            with self._simulating(TRAINING, clock.steps):
                if self.sampler.advance(length, clock, seconds):
                    return self.sampler.collect(length, clock)
            if time.perf_counter() > self.end.deadline + PATIENCE_SECONDS:
                return None
            self._pause()

    def _pause(self) -> None:
        """For a signal, or a checkpoint that the clock asks for."""
        if self.stop.signal:
            if self._position() != self.saved_at:
                self._checkpoint()
            raise Interrupted(self.stop.signal, self._await_workers())
        if self.checkpoints.is_due:
            self._save_progress()

    def _await_workers(self) -> str:
        """Only an idle worker can close its environments. Returns an interruption's message."""
        clock, until = self.run.clock, time.perf_counter() + PATIENCE_SECONDS
        while (is_busy := self.sampler.is_collecting()) and time.perf_counter() < until:
            time.sleep(0.02)
        busy = f" A sampler worker was still busy {self.sampler.whereabouts(clock)}."
        return f"Interrupted at step {clock.steps:,}.{busy if is_busy else ''}"

    def _learn(self, rollout: Rollout, length: int) -> None:
        run, clock = self.run, self.run.clock
        with self.logger.timing("learn"):
            clock.steps += length * run.buffer.envs
            clock.rounds += 1
            run.policy.env_state = self.sampler.env_state
            if rollout.columns:
                inserted = run.buffer.add(rollout.columns)
                for listener in run.hooks.on_insert:
                    listener(inserted)
            for trainer in run.trainers.values():
                trainer.catch_up(clock)
        self.logger.episodes += [episode for _, episode in rollout.episodes]
        for _, episode in rollout.episodes if self.callbacks.all else ():
            self.callbacks.call("on_episode", clock.steps, statistics([Episode(*episode)]))
        with self.logger.timing("watch"):
            if self.watch.after_round(rollout):
                self.observer.watched(self.watch.trend())
        self.observer.advanced(clock.steps)

    def _play_baseline(self) -> None:
        """Not after an evaluation has crashed or hung: the baseline may have been the cause."""
        if not (self.faults.earlier and self.faults.earlier.phase == EVALUATION):
            with self._simulating(EVALUATION, self.run.clock.steps):
                self.watch.play_baseline(lambda: bool(self.stop.signal))
            self.observer.watched(self.watch.trend())

    def _stop_if_asked(self) -> bool:
        if stops := self.end.stops_now(self.callbacks.ask_to_stop):
            self._finish_evaluation()
        return stops

    def _is_due(self, every: int, length: int) -> bool:
        """In the round that passes a multiple of `every`, and in the last."""
        passed = every > 0 and self.run.clock.steps % every < length * self.run.buffer.envs
        return passed or self.end.is_met

    def _evaluate(self) -> None:
        steps = self.run.clock.steps
        may_wait = self.overlaps_evaluation and steps >= plan.LAG_FROM_STEP and not self.end.is_met
        with self._simulating(EVALUATION, steps):
            waits = self.evaluations.begin(may_wait)
        if not waits:
            self._finish_evaluation()
            return
        self.logger.log({}, hold=True)
        if not self.sampler.is_collecting():  # the learner has no idle time to play it in
            self._advance_evaluation()

    def _evaluation_is_overdue(self, length: int) -> bool:
        """Before the round in which the next falls due, or which is the last."""
        clock, every = self.run.clock, self.settings.eval.every
        after = clock.steps + length * self.run.buffer.envs
        return after >= clock.budget or (every > 0 and after // every > clock.steps // every)

    def _advance_evaluation(self, has_time: Callable[[], bool] = lambda: True) -> None:
        if (unfinished := self.evaluations.unfinished) is None:
            return
        with self._simulating(EVALUATION, unfinished.step):
            report = self.evaluations.advance(has_time)
        if report is not None:
            step, result = unfinished.step, self.evaluations.evaluation
            self.end.after_evaluation(result, self.observer.evaluated(step, result))
            self.logger.log_evaluation(report)
            self.summarise("running")
            self.callbacks.call("on_evaluation", step, dict(result))

    def _finish_evaluation(self) -> None:
        """A failure is raised only here, at a step that does not depend on timing."""
        self._advance_evaluation()
        if (unfinished := self.evaluations.unfinished) and unfinished.failure:
            with self._simulating(EVALUATION, unfinished.step):
                raise unfinished.failure

    @contextmanager
    def _simulating(self, phase: str, step: int) -> Iterator[None]:
        """A simulator's failure leaves both marks standing: for `rescue`, and for a resume."""
        self.at_rest = self.checkpoints.snapshot.generators()
        self.faults.enter(phase, step)
        try:
            with self.logger.timing("eval" if phase == EVALUATION else "sample"):
                yield
        except Exception as error:
            if phase == EVALUATION and not isinstance(error, EvaluationFailed):
                self._leave_simulator()  # it is our own files that failed
            raise
        self._leave_simulator()

    def _leave_simulator(self) -> None:
        self.at_rest = None
        self.faults.leave()

    def _position(self) -> tuple[int, int]:
        return self.run.clock.steps, self.sampler.taken

    def _checkpoint(self) -> None:
        self._finish_evaluation()
        self._save_progress()

    def _save_progress(self) -> None:
        """Forgets an earlier fault that it has got past."""
        self._save()
        fault = self.faults.earlier
        if fault and self.saved_at > (fault.step, 0) and not self.evaluations.unfinished:
            self.faults.forget()

    def _save(self) -> None:
        if self.is_unsavable:
            return
        with self.logger.timing("checkpoint"):
            self.policies.save_latest()  # first, since it refuses weights that are not finite
            self.checkpoints.save(self.run.clock.steps)
        self.saved_at = self._position()
        self.summarise("running")
