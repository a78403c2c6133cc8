"""The policy files of a run: the latest, the best, and one for each recent evaluation."""

import filecmp
import itertools
import shutil
from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.policy_file import save_policy
from rl_train.storage import folder
from rl_train.storage.files import replacing
from rl_train.storage.tree_file import POLICY_FORMAT, read_tree
from rl_train.training.checkpoints import keep_newest
from rl_train.training.run import Run

# The other settings of `env` that playing the policy needs.
IF_SET = {
    *("wrappers", "atari", "press_fire", "terminal_on_life_loss", "vector", "single_instance"),
    *("success", "success_key", "log_info", "schedule", "action_limit"),
}


class PolicyFiles:
    def __init__(self, run_dir: Path, run: Run) -> None:
        self.run_dir, self.run = run_dir, run
        self.numbered = run_dir / folder.POLICIES

    def save_latest(self) -> None:
        """Raises `RunError` if the weights are not finite."""
        self._save(self.run_dir / folder.LATEST_POLICY, self.run.policy, self.run.clock.steps)

    def save_best(self, policy: SavedPolicy, step: int) -> None:
        self._save(self.run_dir / folder.BEST_POLICY, policy, step)

    def save_numbered(self, policy: SavedPolicy, step: int, keep: int) -> None:
        self.numbered.mkdir(exist_ok=True)
        self._save(folder.numbered(self.numbered, step), policy, step)
        keep_newest(self.numbered, keep)

    def rewind(self, step: int) -> None:
        """Sets aside the policies from beyond `step`, which less trained ones will replace."""
        for path in (self.run_dir / folder.LATEST_POLICY, self.run_dir / folder.BEST_POLICY):
            if not path.exists():
                continue
            try:
                saved_at = read_tree(path, "policy", POLICY_FORMAT)["step"]
            except (InputError, KeyError):
                self.set_aside(path, path.stem)
            else:
                if saved_at > step:
                    self.set_aside(path, f"{path.stem}_step_{saved_at:010d}")
        for path in folder.numbered_files(self.numbered):
            if folder.step_of(path) > step:
                self.set_aside(path, path.stem)
                path.unlink()
        for path in folder.leftovers(self.numbered):
            path.unlink()

    def set_aside(self, path: Path, name: str) -> None:
        place = self.run_dir / folder.SUPERSEDED
        place.mkdir(exist_ok=True)
        for number in itertools.count(1):
            copy = place / f"{name}{f'-{number}' if number > 1 else ''}.safetensors"
            if not copy.exists():
                with replacing(copy) as scratch:
                    shutil.copyfile(path, scratch)
                return
            if filecmp.cmp(path, copy, shallow=False):
                return

    def _save(self, path: Path, policy: SavedPolicy, step: int) -> None:
        settings = self.run.task.settings
        env = settings.model_dump(include={"id", "kwargs", "max_episode_steps", "pixels"})
        env |= settings.model_dump(include=IF_SET, exclude_defaults=True)
        save_policy(path, policy, env, step)
