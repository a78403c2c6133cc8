"""Noticing that a task's instances are one device, such as a robot, or are different tasks."""

from collections.abc import Callable
from contextlib import closing
from functools import cache, partial

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Start
from rl_train.core.rng import draw_seed, stream
from rl_train.envs.adapters.packages import is_known
from rl_train.envs.episode import FlatEnv
from rl_train.envs.stock import make_stock_env
from rl_train.envs.task import Task

REMEDY = "If it is one robot or one licence, set env.single_instance=true."
STEPS = 3
NOISE_MARGIN = 10.0
TOLERANCE = 1e-3  # a simulator's rounding may depend on its history
TRIES = 10  # all must show it, which a task with unseeded noise does once in a million at most


def check_separate_instances(task: Task, seed: int) -> None:
    """Refuses a task that cannot be made twice, or whose instances disturb each other or differ."""
    if not task.is_simulated:
        return
    settings, first = task.settings, task.spare
    if settings.single_instance or task.is_resumed or is_known(first.env):
        return
    rng = stream(seed, "sharing")
    try:
        made = make_stock_env(settings, draw_seed(rng))
    except InputError as error:
        raise InputError(
            f"{error}. It worked once, but a run keeps several instances open. {REMEDY}"
        ) from error
    start, other_start = Start(draw_seed(rng)), Start(draw_seed(rng))
    actions, other_actions = (task.spec.action.random(rng, STEPS) for _ in range(2))

    def play(env: FlatEnv, meanwhile: FlatEnv | None = None) -> Array:
        env.reset(start)
        if meanwhile is not None:
            meanwhile.reset(other_start)
            list(meanwhile.play(other_actions))
        *_, last = env.play(actions)
        return np.append(last.obs, env.episode.reward)

    with closing(made), task.first_steps():
        second = FlatEnv(made, task.spec, settings)
        alone = cache(lambda _: play(first))  # both comparisons use the same tries
        is_shared = _always_differ(alone, partial(play, first, second))
        may_differ = settings.vary_instances or task.irreproducibility or is_shared
        is_another = not may_differ and _always_differ(alone, partial(play, second), TOLERANCE)
    if is_shared:
        raise InputError(
            f"Stepping one instance of env={settings.id} changed what another observed, so "
            f"evaluation would corrupt training. {REMEDY}"
        )
    if is_another:
        raise InputError(
            f"Two instances of env={settings.id} play differently from one seed, so evaluation "
            "would score another task than training learns. Seed what the constructor draws, or "
            "draw it in reset from self.np_random. If that is meant, set env.vary_instances=true."
        )


def _always_differ(
    usual: Callable[[int], Array], other: Callable[[], Array], tolerance: float = 0.0
) -> bool:
    """Whether `other` is much further from `usual` than that is from itself, at every try."""
    reference, noise, gap = usual(0), 0.0, np.inf
    for done in range(TRIES):
        noise = max(noise, float(np.linalg.norm(usual(done + 1) - reference)))
        gap = min(gap, float(np.linalg.norm(other() - reference)))
        if gap <= NOISE_MARGIN * noise + tolerance * np.linalg.norm(reference):
            return False
    return True
