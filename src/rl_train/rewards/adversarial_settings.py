"""Settings of the `reward` group, from which conf/algo/ makes GAIL and GAIfO."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from rl_train.core.schedule import PerStep
from rl_train.core.settings import Count, NonNegative, Part, Positive, Widths
from rl_train.demos.settings import Selection

if TYPE_CHECKING:
    from rl_train.assembly import Assembly


class Adversarial(Part):
    sees: Literal["action", "next_obs", "obs"] = "action"  # beside the observation; obs: it alone
    form: Literal["airl", "gail", "gaifo"] = "airl"  # of either sign, negative, or positive
    hidden: Widths = [64, 64]
    lr: Positive = 1e-3
    batch_size: Count = 128  # of the expert's steps, and as many of the agent's
    updates_per_step: Positive = 1 / 128
    gradient_penalty: NonNegative = 0.1
    demos: Selection = Selection()

    def needs(self) -> set[str]:
        return {"vectors", "learner"}

    def gives(self) -> set[str]:
        return {"replaced_reward"}

    def excludes(self) -> set[str]:
        return {"uses_model"}  # a model imagines the task's own reward

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import Stage
        from rl_train.data.job import Job
        from rl_train.rewards.adversarial import Discriminator

        demos = self.demos.open(run, {self.sees})
        ignored = run.task.ignored_inputs()
        judge = Discriminator(self, run.spec, ignored, demos, run.device, run.rng("reward"))
        feed = run.side_feed("reward", self.batch_size)
        run.add_earlier_job("reward", Job(judge, feed, PerStep(self.updates_per_step)))
        run.feed.add(Stage.REPLACE_REWARD, judge.replace_reward)
        run.captions.append(judge.caption)
