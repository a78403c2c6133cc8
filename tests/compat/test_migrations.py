"""Forms that version 0.1.0 could store, beyond those of the whole runs in fixtures/."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from gymnasium.spaces import Box, Dict, Discrete
from support import TESTS, resume, summary, train

from rl_train.config.checked import check
from rl_train.config.compose import Composer
from rl_train.core.spec import Spec
from rl_train.report.groups import group_runs
from rl_train.report.runs import read_runs
from rl_train.storage import migrations
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.tree_file import read_tree, write_tree

FIRST = TESTS / "fixtures/format1/run"
GOALS = TESTS / "fixtures/released_runs/goals/run"


def stored(run):
    return yaml.safe_load((run / ".hydra/config.yaml").read_text())


def test_a_stored_run_states_the_values_that_it_implied():
    raw = migrations.config(stored(FIRST))
    assert (raw["goals"]["paced"], raw["goals"]["patience"]) == (False, None)
    assert (raw["algo"]["task_units"], raw["algo"]["penalties_end"]) == (False, None)
    assert raw["algo"]["actor"] == raw["algo"]["critic"] == {"keys": "all"}
    assert check(raw).parts["objects"].resolve({"replay", "box_goals"}).name == "none"
    on_policy = migrations.config(stored(TESTS / "fixtures/released_runs/ppo/run"))
    assert on_policy["algo"]["reward_clip"] == 10
    assert migrations.config(raw) == raw


RND = {"_target_": "rl_train.rewards.bonus_config.RndConfig", "name": "rnd", "weight": 3.0}
MOVEMENT = {"_target_": "rl_train.rewards.bonus_config.MovementConfig", "name": "movement"}


def test_the_object_measures_are_gathered_from_their_former_groups():
    old = stored(GOALS)
    old["bonus"] |= {**MOVEMENT, "weight": 0.2, "max_fade_steps": 9}
    old["replay"]["moved_share"] = 0.4
    parts = check(migrations.config(old)).parts
    expected = {"bonus": 0.2, "max_fade_steps": 9, "replay_share": 0.4, "lasso": 0.02}
    assert parts["objects"].model_dump(include=set(expected)) == expected
    assert parts["bonus"].gives() == {"any_bonus"}

    parts = check(migrations.config({**old, "bonus": RND})).parts
    assert (parts["bonus"].weight, parts["objects"].bonus) == (3, 0)


def test_users_own_names_and_arguments_are_left_alone():
    old = stored(FIRST)
    old["algo"] = {"_target_": "mine.Config", "name": "mine", "burn_in": 3}
    old["env"]["kwargs"] = {"a.b": 1, "a": {2: "x"}, "empty": {}}
    raw = migrations.config(old)
    assert (raw["algo"], raw["env"]["kwargs"]) == (old["algo"], old["env"]["kwargs"])


def test_a_rerun_names_todays_classes():
    raw = Composer().compose([f"rerun={FIRST}"]).raw
    assert raw["algo"]["_target_"] == "rl_train.algos.td3.config.TD3Config"
    assert raw["replay"]["_target_"] == "rl_train.replay.config.ReplayConfig"
    assert raw["objects"]["replay_share"] == 0


def test_a_run_that_tracked_no_movement_resumes_where_it_is_tracked(tmp_path):
    run = shutil.copytree(GOALS, tmp_path / "run")
    (path,) = (run / "checkpoints").iterdir()
    state = read_tree(path, "checkpoint", 1)
    del state["parts"]["movement"]
    write_tree(path, "checkpoint", 1, state)
    assert resume(run).summary["steps"] == 160
    assert load_checkpoint(run / "checkpoints")["parts"]["clock"]["min_rounds"] == 1


def frames(*shape, dtype=np.uint8):
    return Box(0, 255, shape, dtype)


@pytest.mark.parametrize(
    ("space", "shapes"),
    [
        (frames(8, 8, 3), {"": (3, 8, 8)}),
        (frames(8, 8, 12), {"": (8, 8, 12)}),
        (frames(16, 16, dtype=np.float32), {}),
        (Dict(top=frames(4, 4), deep=Dict(eye=frames(4, 4, 3))), {"top": (1, 4, 4)}),
    ],
)
def test_stored_spaces_keep_the_images_that_they_had(space, shapes):
    old = {
        key: value for key, value in Spec(space, Discrete(2)).to_json().items() if key != "layout"
    }
    migrated = migrations.spaces(old)
    spec = Spec.from_json(migrated)
    assert {key: image.shape for key, image in spec.obs.images.items()} == shapes
    assert spec.to_json() == migrated == migrations.spaces(migrated)


@pytest.mark.parametrize(("typed", "groups"), [("", 1), ("algo.reward_clip=3", 2)])
def test_a_released_run_and_a_new_one_with_its_settings_are_one_group(typed, groups):
    shutil.copytree(TESTS / "fixtures/released_runs/ppo/run", "runs/old")
    reached = json.loads((TESTS / "fixtures/released_runs/ppo/resumed.json").read_text())
    finished = {**summary("runs/old"), **reached, "status": "finished"}
    Path("runs/old/summary.json").write_text(json.dumps(finished))
    command = yaml.safe_load(Path("runs/old/.hydra/overrides.yaml").read_text())
    former = "algo.gamma=0.95 algo.lr_schedule=constant algo.inputs.min_std=1e-4"
    train(*command, former, f"seed=77 {typed}", folder="runs/new")
    assert len(group_runs(read_runs([Path("runs")]))[0]) == groups
