"""Goals that hold the positions of several objects."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from support import SMALL_OFF_POLICY, assembled, fill, train

from rl_train import InputError
from rl_train.envs.config import EnvConfig
from rl_train.envs.task import Task
from rl_train.objects.bonus import MovementBonus
from rl_train.objects.movement import Movement

PUCKS = f"algo=td3 env=object_envs:Pucks-v0 {SMALL_OFF_POLICY} env.num_envs=1"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kwargs", "objects"),
    [
        ({}, 2),
        ({"shape": [2, 2]}, 2),
        ({"second": "velocity"}, 1),
        ({"second": "angles"}, 1),
        ({"second": "joints"}, 1),
    ],
)
def test_objects_are_told_from_other_long_goals(kwargs, objects, seed):
    assert Task(EnvConfig(id="object_envs:Pucks-v0", kwargs=kwargs), seed).goals.objects == objects


@pytest.mark.parametrize(
    ("name", "stated", "objects"),
    [
        ("goal_distance", staticmethod(lambda a, b: np.abs(a - b).sum(-1)), 1),
        ("obstacles", [([0.5] * 4, [0.1] * 4)], 1),
        ("goal_field", ([0] * 4, [1] * 4), 1),
        ("waypoints", [[0] * 4, [1] * 4], 1),
        ("obstacles", [([0.5] * 2, [0.1] * 2)], 2),
    ],
)
def test_geometry_of_the_whole_goal_makes_it_one_point(name, stated, objects, monkeypatch):
    monkeypatch.setattr("object_envs.Pucks." + name, stated, raising=False)
    assert Task(EnvConfig(id="object_envs:Pucks-v0"), 0).goals.objects == objects


@pytest.mark.parametrize(
    ("env_id", "radius"), [("object_envs:Pucks-v0", 0.1), ("FetchStack-v0", 0.04)]
)
def test_the_radius_is_one_objects_and_the_reward_counts_them(env_id, radius):
    task = Task(EnvConfig(id=env_id), 0)
    assert (task.success_radius, task.goals.reward_range) == (approx(radius, rel=1e-3), (-2, 0))


def test_a_count_that_does_not_fit_the_goal_is_refused():
    with pytest.raises(InputError, match="goal_objects=3 does not divide a goal of 4"):
        train(PUCKS, "env.goal_objects=3")


def test_one_lost_object_does_not_hide_the_movement_of_another():
    with assembled(PUCKS) as (run, _):
        movement = Movement(run.buffer, 0.1, objects=2)
    movement.include(np.float32([[0, 0, 1, 1]]))
    before, after = np.float32([[0.5, 0.5, 3, 3]]), np.float32([[0.6, 0.5, 4, 3]])
    assert movement.moved(before, after).tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("steps", "bonuses"), [(0, [1, 1]), (50, [0.5, 0.7125]), (500, [0, 0.375]), (1000, [0, 0])]
)
def test_a_neglected_object_is_rarer_and_its_bonus_lasts_longer(steps, bonuses):
    with assembled(PUCKS) as (run, _):
        movement = Movement(run.buffer, 0.1, objects=2)
    movement.resting_episodes, movement.fade_steps = 1, 1000
    movement.visits[:, 0] = [99, 99, 24, 24]
    assert movement.rarity(np.zeros((1, 4))).tolist() == [[1, 2]]
    bonus = MovementBonus(movement, {False: 1}, 100, SimpleNamespace(steps=steps), None)
    assert bonus.bonus == approx(bonuses)


def test_hindsight_replaces_each_objects_goal_on_its_own():
    settings = "objects=none algo.batch_size=2000 algo.n_step=1 relabel.probability=0.5"
    with assembled(PUCKS, settings, "algo.round_steps=40 algo.task_units=false") as (run, sampler):
        fill(run, sampler, 40)
        batch, obs = next(run.trainers["algo"].loader.batches(1)), run.task.spec.obs
        own = run.buffer.obs(run.buffer.rows(np.arange(1)))[:, obs.desired]
    goals, achieved = (batch["next_obs"][:, where].numpy() for where in (obs.desired, obs.achieved))
    is_new = (goals != own).reshape(-1, 2, 2).any(-1)
    assert np.bincount(is_new @ [1, 2]) / 2000 == approx([0.625, 0.125, 0.125, 0.125], abs=0.03)
    gaps = np.linalg.norm((goals - achieved).reshape(-1, 2, 2), axis=-1)
    assert batch["reward"].tolist() == (-(gaps > 0.1).sum(-1)).tolist()


@pytest.mark.parametrize("goals", ["hgg", "graph_hgg"])
def test_the_curriculum_moves_one_object_at_a_time(goals):
    start = np.float32([[0, 0, 0, 0.1, 0, 0.9, 0, 0.1, 0, 0.9, 1, 0.1, 1, 0.9]])
    along = np.linspace(0, 1, 21, dtype=np.float32)[:, None]
    with assembled(PUCKS, f"goals={goals}") as (run, _):
        hgg = run.curriculum
        hgg.value, hgg.diameter = lambda obs: np.zeros(len(obs)), 2.0
        hgg.observe_episode(start[0], start[:, 6:10] + along * np.float32([1, 0, 1, 0]))

        hgg.pace.difficulty = 0.15  # a reach of 0.5
        (early,) = hgg.choose_goals(start)
        assert early[:2] == approx([0.5, 0.1], abs=0.15)
        assert early[2:].tolist() == start[0, 8:10].tolist()

        hgg.pace.difficulty = 0.65
        late = hgg.choose_goals(start.repeat(100, 0))
        carried, stays = ((late[:, :2] == start[0, at : at + 2]).all(1) for at in (10, 6))
        assert (carried | stays).all()
        assert carried.mean() == approx(0.5, abs=0.15)
        assert np.abs(late[:, 2:] - [0.5, 0.9]).max() < 0.15


@pytest.mark.parametrize(
    "part", ["goals=hgg goals.paced=false", "goals=mega", "goals=goalgan", "replay=curriculum"]
)
def test_the_other_goal_methods_take_them(part):
    assert train(PUCKS, part, "steps=200 +env.kwargs.shape=[2,2]").summary["steps"] == 200
