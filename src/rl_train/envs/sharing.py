"""Noticing that a task's instances are one device, such as a robot."""

from contextlib import closing

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Start
from rl_train.core.rng import draw_seed, stream
from rl_train.envs.episode import FlatEnv, is_known
from rl_train.envs.stock import make_stock_env
from rl_train.envs.task import Task

REMEDY = "If it is one robot or one licence, set env.single_instance=true."
STEPS = 3
NOISE_MARGIN = 10.0
TRIES = 10  # all must show it, which a task with unseeded noise does once in a million at most


def check_separate_instances(task: Task, seed: int) -> None:
    """Refuses a task that cannot be made twice, or one of whose instances disturbs another."""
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

    def play(second: FlatEnv | None = None) -> Array:
        first.reset(start)
        if second is not None:
            second.reset(other_start)
            _step_through(second, other_actions)
        return _step_through(first, actions)

    with closing(made), task.first_steps():
        alone, second = play(), FlatEnv(made, task.spec, settings)
        noise, disturbance = 0.0, np.inf
        for _ in range(TRIES):
            noise = max(noise, float(np.linalg.norm(play() - alone)))
            disturbance = min(disturbance, float(np.linalg.norm(play(second) - alone)))
            if disturbance <= NOISE_MARGIN * noise:
                return
    raise InputError(
        f"Stepping one instance of env={settings.id} changed what another observed, so evaluation "
        f"would corrupt training. {REMEDY}"
    )


def _step_through(env: FlatEnv, actions: Array) -> Array:
    """The last observation."""
    for action in actions:
        outcome = env.step(env.nearest_allowed(action))
        if outcome.terminated or outcome.truncated:
            break
    return outcome.obs
