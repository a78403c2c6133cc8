"""The worker processes of `sampler=auto`. Imports no torch, so they can start while that loads."""

import sys
from contextlib import suppress

from rl_train.config.checked import Config
from rl_train.sampling.process_link import ProcessLink
from rl_train.training.plan import learner_threads, optional_workers


class SpareWorkers:
    """The first answer of each is the task's `Likeness`."""

    def __init__(self, cores: int) -> None:
        self.cores = cores  # that the whole run may use
        self.links: list[ProcessLink] = []

    def start_early(self, config: Config) -> None:
        """As many as the settings suggest. The run may yet want more, or fewer."""
        with suppress(OSError):  # the run tries again, and says why it cannot
            self.resize(config, learner_threads(config, self.cores))

    def resize(self, config: Config, busy_cores: int) -> list[ProcessLink]:
        count = optional_workers(config, self.cores - busy_cores)
        while len(self.links) > count:
            self.links.pop().close()
        while len(self.links) < count:
            self.links.append(ProcessLink())
            self.links[-1].send("likeness", sys.path, config.env, config.run.seed)
        return self.links

    def close(self) -> None:
        while self.links:
            self.links.pop().close()
