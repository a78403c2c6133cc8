"""A setting of a part changes what a run learns."""

import hashlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml
from schema_walk import every_setting
from support import QUIET, overrides, weights, write_random_demos

from rl_train.config.checked import PART_GROUPS
from rl_train.config.compose import Composer
from rl_train.config.overrides import key_of, override_as_tree
from rl_train.config.trees import overlay
from rl_train.training.display import Observer
from rl_train.training.session import run_training

RUNS = yaml.safe_load(Path(__file__).with_name("setting_effects.yaml").read_text())
CASES = [
    (entry["run"], f"{section}.{change}")
    for entry in RUNS
    for section, changes in entry.items()
    if section != "run"
    for change in changes.split()
]
# Applied wherever the run has such a setting, and does not state it.
TINY = """
    steps=80 env.num_envs=1 env.max_episode_steps=10 algo.hidden=[8,8] algo.batch_size=10
    algo.learning_starts=20 algo.round_steps=20 algo.rollout=20 algo.updates_per_step=0.2
    algo.epochs=2 algo.simulations=2 algo.inverse_updates=2 algo.cloning_updates=2
    model.hidden=[8] model.every=20 model.max_steps=2 planner.horizon=2 planner.candidates=20
    rollouts.starts_at_once=50 rollouts.starts_per_step=5 represent.batch_size=4
    bonus.updates_per_step=0.05 bonus.batch_size=4 reward.updates_per_step=0.05
    goals.episodes=2 goals.new_goals=2 goals.gan_steps=2
"""
NOT_SHOWN = {
    "changes only the speed": "planner.compile algo.plan.compile",
    "needs a file of its own": "algo.encoder.load algo.encoder.store_latents algo.inverse_model "
    "algo.teacher "
    "algo.exploration algo.demos.successes_only reward.demos.successes_only "
    "algo.demos.subset reward.demos.subset",
    "changes only how a policy acts": "algo.flow_steps",
    "needs a task of its own": "algo.absorbing_failures algo.task_units algo.encoder.nature "
    "goals.distance goals.field_low goals.field_high goals.grid goals.margin goals.waypoints",
    "needs a longer run": "goals.hand_over_success goals.min_success goals.max_success "
    "goals.patience objects.lasso objects.lasso_steps",
    "changes nothing in runs this small": "relabel.margin model.patience goals.start_weight "
    "goals.lipschitz goals.hand_over goals.omega algo.explore.epsilon_at_goal",
}


@cache
def tiny_job(run):
    job = Composer().compose(overrides(QUIET, run))
    unstated = job.config().flat().keys() - set(map(key_of, job.overrides))
    tiny = [override_as_tree(item) for item in TINY.split() if key_of(item) in unstated]
    return replace(job, raw=overlay(job.raw, *tiny))


@cache
def learned(run, change="seed=0"):
    job, folder = tiny_job(run), Path(mkdtemp(dir=Path.cwd()))
    raw = overlay(job.raw, override_as_tree(change))
    if raw["demos"]:
        raw["demos"] = str(folder / "demos.npz")
        write_random_demos(raw["env"]["id"], raw["demos"], steps=420)
    run_training(replace(job, raw=raw, run_dir=folder / "run"), Observer())
    return hashlib.sha256(repr(sorted(weights(folder / "run").items())).encode()).hexdigest()


@pytest.mark.sampled(3)
@pytest.mark.parametrize(("run", "change"), CASES)
def test_a_setting_changes_the_weights(run, change):
    assert learned(run, change) != learned(run)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("run", [entry["run"] for entry in RUNS])
def test_the_weights_stay_when_only_the_logging_changes(run):
    """Or any two runs would differ, whatever their settings did."""
    assert learned(run, "log.every=7") == learned(run)


def test_every_setting_of_a_part_has_a_case_or_a_reason():
    keys = {one.key for one in every_setting() if not one.is_in_list}
    of_parts = {key for key in keys if key.partition(".")[0] in PART_GROUPS and key[-5:] != ".name"}
    shown = {key_of(change) for _, change in CASES}
    shown = {key if key in keys else key.rpartition(".")[0] for key in shown}  # a mapping's entry
    assert shown | set(" ".join(NOT_SHOWN.values()).split()) == of_parts
