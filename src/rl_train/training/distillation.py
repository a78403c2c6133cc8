"""Fitting one kind of actor to the greedy actions of another."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl_train.core.protocols import Start
from rl_train.core.rng import draw_seed
from rl_train.envs.task import Task
from rl_train.nets.optimiser import Optimiser

STATES, MAX_EPISODE_STEPS, ACTION_NOISE = 2000, 200, 0.2
UPDATES, BATCH_SIZE, LR = 2000, 256, 3e-3
JITTER = 0.2  # of each feature's standard deviation: the teacher can label any state


def distil(teacher: Any, student: Any, task: Task, rng: np.random.Generator) -> float:
    """Both have the same `inputs`. Returns the mean absolute difference of actions that is left."""
    with torch.no_grad():
        features = teacher.inputs.forward(_visit(teacher, task, rng))
    spread, where = JITTER * features.std(0), student.anchor.device
    optimiser = Optimiser(student.network.parameters(), LR, decay="cosine")
    bounded = student.spec.action.bounded

    def errors(x: Tensor) -> Tensor:
        with torch.no_grad():
            wanted = teacher.best(x).clamp(-1, 1) if bounded else teacher.best(x)
        return student.best(x.to(where)) - wanted.to(where)

    for update in range(UPDATES):
        noise = torch.from_numpy(rng.standard_normal((BATCH_SIZE, len(spread)), np.float32))
        x = features[rng.integers(STATES, size=BATCH_SIZE)] + spread * noise
        optimiser.minimise(errors(x).abs().mean(), update / UPDATES)
    with torch.no_grad():
        return float(errors(features).abs().mean())


def _visit(policy: Any, task: Task, rng: np.random.Generator) -> Tensor:
    """Observations from the policy's own episodes, with some noise on its actions."""
    seen: list[Tensor] = []
    columns = task.spec.obs.columns_of(policy.spec.obs)
    while len(seen) < STATES:
        obs = task.spare.reset(Start(draw_seed(rng)))
        for _ in range(MAX_EPISODE_STEPS):
            seen.append(torch.from_numpy(obs[columns]))
            action = policy.greedy(seen[-1][None])[0].numpy()
            noise = ACTION_NOISE * rng.standard_normal(action.shape, np.float32)
            obs, _, terminated, truncated, _ = task.spare.step(action + noise)
            if terminated or truncated:
                break
    return torch.stack(seen[:STATES])
