import gymnasium as gym
import numpy as np
import pytest
import scripted
from gymnasium.utils.env_checker import check_env

from rl_train.config.compose import Composer
from rl_train.tasks import TASKS
from rl_train.tasks.fetch_layouts import LAYOUTS

CONTROLLERS = {
    "Plane": scripted.walk(),
    "PlaneWall": scripted.walk((17, 9), (17, 11)),
    "FetchReachInterval": scripted.reach,
    "FetchPushInterval": scripted.push,
    "FetchPickAndPlaceInterval": scripted.carry(height=None),
    "FetchSlideInterval": scripted.strike,
    "FetchPushObstacle": scripted.push_around(x=1.4),
    "FetchPushLabyrinth": scripted.push_around(x=1.42),
    "FetchPickObstacle": scripted.carry(height=0.62),
    "FetchPickNoObstacle": scripted.carry(height=None),
    "FetchPickAndThrow": scripted.throw,
    "FetchStack": scripted.stack,
}


@pytest.mark.filterwarnings("ignore:.*infinity", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("name", TASKS)
def test_gymnasiums_checker_passes(name):
    check_env(gym.make(f"rl_train:{name}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_a_script_solves_the_task_and_doing_nothing_does_not(name):
    env = gym.make(f"{name}-v0")
    # The scripts are crude: they show that there is a solution, not that it is easy.
    solved = next((s for s in range(6) if scripted.solves(env, CONTROLLERS[name], s)), None)
    assert solved is not None
    assert not scripted.solves(env, lambda world: [], solved)


def test_walls_block_the_straight_way():
    assert not scripted.solves(gym.make("PlaneWall-v0"), scripted.walk(), 0)
    assert not scripted.solves(gym.make("FetchPickObstacle-v0"), scripted.carry(height=None), 0)


def test_each_cube_in_place_pays_and_only_the_tower_succeeds():
    env = gym.make("FetchStack-v0")
    lower, upper = env.reset(seed=0)[0]["desired_goal"].reshape(2, 3)
    aside = lower + np.array([0.051, 0, 0])
    for places, expected in (
        ((lower, upper), (0, True)),
        ((lower, aside), (-1, False)),
        ((aside, lower), (-2, False)),
        ((upper, lower), (-2, False)),
    ):
        for cube, place in enumerate(places):
            env.unwrapped.data.joint(f"object{cube}:joint").qpos[:] = [*place, 1, 0, 0, 0]
        _, reward, _, _, info = env.step(np.zeros(4, np.float32))
        assert (reward, info["is_success"]) == expected


def test_far_goals_lie_on_their_segments():
    env = gym.make("FetchPickAndPlaceInterval-v0")
    for seed in range(5):
        start, _ = env.reset(seed=seed)
        gripper, cube, goal = (
            start["observation"][:3],
            start["achieved_goal"],
            start["desired_goal"],
        )
        assert (cube[1] - gripper[1], goal[1] - gripper[1]) == pytest.approx(
            (-0.15, 0.15), abs=1e-3
        )
        assert goal[2] - cube[2] == pytest.approx(0.45, abs=1e-3)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if LAYOUTS[name].obstacles])
def test_obstacle_tasks_declare_only_what_is_true_of_them(name):
    knowledge = Composer().compose([f"env={name}"]).config().env.knowledge
    assert knowledge.irrelevant.observation == knowledge.irrelevant.goal == []
    boxes = np.array([*LAYOUTS[name].obstacles, *LAYOUTS[name].tables])
    for mirror in knowledge.symmetries:
        mirrored = boxes.copy()
        mirrored[:, 0, mirror.reflect.goal] = 2 * mirror.centre - boxes[:, 0, mirror.reflect.goal]
        assert sorted(mirrored.round(6).tolist()) == sorted(boxes.round(6).tolist())
