"""Which demonstrations a method uses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_train.core.errors import InputError
from rl_train.core.settings import Count, Settings

if TYPE_CHECKING:
    from rl_train.assembly import Assembly
    from rl_train.demos.rows import Demonstrations


class Selection(Settings):
    successes_only: bool = False
    most_episodes: Count | None = None
    every: Count = 1  # keep every k-th step of each episode

    def open(self, run: Assembly, needs: set[str]) -> Demonstrations:
        from rl_train.demos.rows import Demonstrations

        if run.demos is None:
            raise InputError(
                "This method needs demos=PATH, a Minari dataset or an .npz. Make one with "
                "rl-eval RUN_DIR --record demos.npz"
            )
        return run.keep("demos", Demonstrations(run.demos, run.spec, self, needs))
