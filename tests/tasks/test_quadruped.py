import gymnasium as gym
import numpy as np
import pytest

from rl_train import InputError
from rl_train.envs.make import make_env


def trot(step):
    return np.tile([0.6, 0], 4)


def play(policy, seed=0, steps=19, **kwargs):
    env = gym.make("Quadruped-v0", **kwargs)
    env.reset(seed=seed)
    return env.unwrapped, [env.step(policy(step)) for step in range(steps)]


def test_staying_put_misses_by_the_command_and_a_stride_goes_forwards():
    robot, steps = play(lambda _: np.zeros(8))
    error = np.mean([info["velocity_error"] for *_, info in steps])
    assert error == pytest.approx(np.hypot(*robot.command[:2]), abs=0.1)  # it drifts a little
    robot, steps = play(trot, randomisation=0)
    assert robot.data.qpos[0] > 1
    assert not any(terminated for _, _, terminated, *_ in steps)


@pytest.mark.parametrize(("name", "value"), [("friction", 0.2), ("load", 2), ("delay", 0.03)])
def test_each_condition_changes_the_motion_and_shows_to_the_critic(name, value):
    nominal, _ = play(trot, randomisation=0)
    robot, steps = play(trot, randomisation=0, **{name: value})
    assert abs(robot.data.qpos - nominal.data.qpos).max() > 0.02
    assert np.float32(value) in steps[-1][0]["privileged_state"][-3:]
    with pytest.raises(InputError, match=f"{name} must be"):
        make_env("Quadruped-v0", **{name: -1})


def test_the_curriculum_speeds_up_only_after_commands_were_followed():
    for speed, following in ((0.05, 0.1), (0.95, 0.95)):
        robot, _ = play(lambda _: np.zeros(8), steps=40, speed=speed, curriculum=True)
        assert robot.state_dict() == {"speed": following}
