"""A finished run's whole replay buffer as an .npz dataset, for the offline checks."""

from pathlib import Path

import numpy as np
from gymnasium import spaces

from rl_train.evaluation.loading import open_policy
from rl_train.replay.buffer import ReplayBuffer
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.folder import CHECKPOINTS


def export_replay(run_dir: Path, path: Path) -> None:
    """For a task with flat Box observations, and a buffer that has not wrapped around."""
    spec, checkpoint = open_policy(run_dir).policy.spec, load_checkpoint(run_dir / CHECKPOINTS)
    assert checkpoint is not None
    assert isinstance(spec.obs.space, spaces.Box)
    state = checkpoint["parts"]["store"]
    envs = len(state["columns"]["obs"]) // (state["now"] + 1)
    buffer = ReplayBuffer(spec, envs, state["now"] * envs)
    buffer.load_state_dict(state)
    steps = buffer.gather(np.arange(len(buffer)).reshape(-1, envs).T)  # an environment at a time
    steps["truncated"][:, -1] = True
    steps = {name: np.concatenate(column) for name, column in steps.items()}
    steps["action"] = np.array([spec.action.native(action) for action in steps["action"]])
    names = ("obs", "next_obs", "action", "reward", "terminated", "truncated")
    np.savez(path, **{name: steps[name] for name in names})  # type: ignore[arg-type]
