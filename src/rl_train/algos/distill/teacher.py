"""A stored policy that says what it would have done in each state that a student visits."""

from pathlib import Path

import numpy as np

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Spec
from rl_train.nets.policy import Policy, SavedPolicy
from rl_train.nets.policy_file import read_policy
from rl_train.storage.folder import LATEST_POLICY

LABEL = "teacher_action"
TEACHERS, SEEN = "teacher.", "teacher_obs"  # in the carry


def read_teacher(path: Path | None, spec: Spec) -> SavedPolicy:
    if path is None:
        raise InputError("algo=distill needs algo.teacher, a run folder or a policy file.")
    teacher = read_policy(path / LATEST_POLICY if path.is_dir() else path).policy
    theirs, ours = teacher.spec.obs, spec.obs
    if teacher.asks_task:
        raise InputError(f"algo.teacher={path} plans by its task's reward, and cannot teach.")
    sizes = [{key: at.stop - at.start for key, at in obs.keys.items()} for obs in (theirs, ours)]
    reads = sizes[0].items() <= sizes[1].items() and theirs.mask_size in (0, ours.mask_size)
    if not reads or teacher.spec.to_json()["action"] != spec.to_json()["action"]:
        raise InputError(
            f"algo.teacher={path} maps {theirs.space} to {teacher.spec.action.space}, and this "
            f"task has {ours.space} and {spec.action.space}. Give it the teacher's env settings."
        )
    return teacher.requires_grad_(False)


class Supervised(Policy):
    """Acts as the student. The teacher keeps a history and a memory of its own."""

    def __init__(self, student: SavedPolicy, teacher: SavedPolicy) -> None:
        super().__init__()
        self.student, self.teacher = student, teacher

    def initial(self, count: int) -> Columns:
        own = {TEACHERS + name: value for name, value in self.teacher.initial(count).items()}
        return {**own, SEEN: np.zeros((count, self.teacher.spec.obs.size), np.float32)}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        seen = self._as_teacher_sees(timestep, carry[SEEN])
        own = {name.removeprefix(TEACHERS): value for name, value in carry.items() if name != SEEN}
        label, own, _ = self.teacher.act(timestep._replace(obs=seen), own, None)
        carry = {**{TEACHERS + name: value for name, value in own.items()}, SEEN: seen}
        return PolicyOutput(self.student.act(timestep, {}, explore).action, carry, {LABEL: label})

    def _as_teacher_sees(self, timestep: TimeStep, previous: Array) -> Array:
        theirs, ours, seen = self.teacher.spec.obs, self.student.spec.obs, np.empty_like(previous)
        for key, where in theirs.keys.items():
            seen[:, where] = timestep.obs[:, ours.keys[key]]
        if theirs.mask_size:
            seen[:, theirs.mask] = timestep.obs[:, ours.mask]
        theirs.remember(seen, previous, timestep.first)
        return seen
