"""The evaluations of a training run, and the policies that they keep."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import torch

from rl_train.config.run_config import RunConfig
from rl_train.config.task_settings import evaluated_as
from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Episode
from rl_train.core.rng import draw_seed, stream
from rl_train.core.state import State, Stateful
from rl_train.evaluation.evaluator import Evaluator, statistics, summarise
from rl_train.nets.policy import SavedPolicy
from rl_train.storage import folder
from rl_train.storage.scores import is_complete, merit
from rl_train.training.policies import PolicyFiles
from rl_train.training.run import Run


class EvaluationFailed(RunError):
    """Training itself is unharmed, so its state is still worth a checkpoint."""


@dataclass
class Unfinished:
    """An evaluation, which may be played a few steps at a time, as training goes on."""

    step: int
    policy: SavedPolicy  # as it was at `step`
    report: dict[str, Any]  # of the reporters, at `step`
    playing: Iterator[list[Episode]]
    torch_rng: torch.Tensor = field(default_factory=torch.get_rng_state)
    episodes: list[Episode] = field(default_factory=list)
    failure: EvaluationFailed | None = None


class Evaluations(Stateful):
    saved = ("evaluation", "best", "evaluation_pending")

    def __init__(
        self, settings: RunConfig, run: Run, evaluator: Evaluator | None, policies: PolicyFiles
    ) -> None:
        """Without `evaluator`, an evaluation is the loss on held-out episodes."""
        self.settings, self.run = settings, run
        self.evaluator, self.policies = evaluator, policies
        self.evaluation: Any = None  # the latest, as summary.json holds it
        self.best: dict[str, Any] | None = None  # in the same form
        self.evaluation_pending = False  # it failed to begin, so a resumed run begins it first
        self.unfinished: Unfinished | None = None
        # By step: a number for other seeds, where an episode keeps failing.
        self.redrawn: dict[int, int] = {}

    def begin(self, may_wait: bool) -> bool:
        """Sets up `unfinished`. True if that has a copy of the policy, and so can wait."""
        step, policy = self.run.clock.steps, self.run.policy
        if may_wait:
            with suppress(RuntimeError, TypeError):  # not every policy can be copied
                policy = copy.deepcopy(policy).cpu()
        self.policies.save_latest()
        self.evaluation_pending = True
        with _evaluating(step):
            report = {tag: v for ask in self.run.hooks.reporters for tag, v in ask().items()}
        self.evaluation_pending = False
        self._set_up(step, policy, report)
        return policy is not self.run.policy

    def advance(self, has_time: Callable[[], bool]) -> dict[str, Any] | None:
        """The values to log, once it has ended well. A failure stays in `unfinished`."""
        under_way = self.unfinished
        if under_way is None or under_way.failure:
            return None
        try:
            with _evaluating(under_way.step):
                if under_way.policy is not self.run.policy:  # training has drawn since
                    torch.set_rng_state(under_way.torch_rng)
                for ended in under_way.playing:
                    under_way.episodes += ended
                    if not has_time():
                        under_way.torch_rng = torch.get_rng_state()
                        return None
        except EvaluationFailed as failure:
            under_way.failure = failure
            return None
        self.unfinished = None
        if self.evaluator is not None:
            scores = self._score(under_way.episodes)
        else:
            loss, scores = under_way.report.get("train/validation_loss"), {}
            ranks = loss is not None and "clones" in self.run.parts["algo"].gives()
            self.evaluation = {"validation_loss": loss, "loss_ranks": ranks}
        self._keep(under_way.step, under_way.policy)
        return {**under_way.report, **scores}

    def state_dict(self) -> State:
        state = {**super().state_dict(), "env_state": self.run.policy.env_state}
        if left := self.unfinished:
            weights = None if left.policy is self.run.policy else left.policy.state_dict()
            state["unfinished"] = [left.step, weights, left.report]
            state["unfinished_env_state"] = left.policy.env_state
        return state

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.run.policy.env_state = state.get("env_state", {})
        if "unfinished" in state:
            step, weights, report = state["unfinished"]
            policy = self.run.policy
            if weights is not None:
                policy = copy.deepcopy(policy).cpu()
                policy.load_state_dict(weights)
                policy.env_state = state.get("unfinished_env_state", {})
            self._set_up(step, policy, report)

    def resume(self, before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
        """Takes the checkpoint's settings and today's. Returns entries for the summary."""
        run_dir, step = self.policies.run_dir, self.run.clock.steps
        summary = folder.read_summary(run_dir) or {}
        if evaluated_as(before) != evaluated_as(now):
            if (best := run_dir / folder.BEST_POLICY).exists():
                self.policies.set_aside(best, f"best_until_step_{step:010d}")
            self.best = None
            return {"scored_after": step}
        kept = {key: summary[key] for key in summary if key in ("scored_after", "earlier_ends")}
        if is_complete(summary):  # its last evaluation may be cut from the log, and played no more
            end = {key: summary[key] for key in ("steps", "wall_seconds", "eval")}
            end |= {"budget": before["steps"], "stop_at": before["eval.stop_at"]}
            kept["earlier_ends"] = [*kept.get("earlier_ends", []), end]
        return kept

    def _set_up(self, step: int, policy: SavedPolicy, report: dict[str, Any]) -> None:
        again = [self.redrawn[step]] if step in self.redrawn else []
        rng = stream(self.settings.seed, "evaluation", step, *again)
        seeds = [draw_seed(rng) for _ in range(self.settings.eval.episodes)]
        playing = self.evaluator.stepwise(policy, seeds) if self.evaluator else iter(())
        self.unfinished = Unfinished(step, policy, report, playing)

    def _score(self, episodes: list[Episode]) -> dict[str, Any]:
        # Some tasks mention success only when there is any.
        if (self.evaluation or {}).get("success_rate") is not None:
            episodes = [episode._replace(success=bool(episode.success)) for episode in episodes]
        self.evaluation = {**summarise(episodes), **self._cost_limit()}
        return {f"eval/{name}": mean for name, mean in statistics(episodes).items()}

    def _cost_limit(self) -> dict[str, float]:
        limits = self.run.hooks.cost_limits
        return {"cost_limit": min(limits)} if limits else {}

    def _keep(self, step: int, policy: SavedPolicy) -> None:
        limit = self._cost_limit()
        if self.best is None or merit(self.evaluation) >= merit({**self.best, **limit}):
            self.best = self.evaluation
            self.policies.save_best(policy, step)
        if keep := self.settings.eval.keep_policies:
            self.policies.save_numbered(policy, step, keep)


@contextmanager
def _evaluating(step: int) -> Iterator[None]:
    try:
        # Whatever a policy or a reporter draws here must not show in training.
        with torch.random.fork_rng(devices=[]):
            yield
    except (Exception, SystemExit) as error:
        raise EvaluationFailed(f"{describe(error)}, in the evaluation at step {step}.") from error
