import numpy as np
import pytest
from support import SMALL_OFF_POLICY, assembled, train

from rl_train import InputError
from rl_train.envs.make import make_env
from rl_train.wrappers import ActionRepeat

REPEATED = "env=Plane env.wrappers=[{_target_:rl_train.wrappers.ActionRepeat,times:%s}]"


def test_an_action_is_repeated_until_the_episode_ends_and_rewarded_once():
    env = ActionRepeat(make_env("Plane-v0", max_episode_steps=10), 4)
    env.reset(seed=0)
    steps = [env.step(np.float32([1, 0])) for _ in range(3)]
    seen = [(obs["achieved_goal"][0], reward, cut) for obs, reward, _, cut, _ in steps]
    assert seen == [(4, -1, False), (8, -1, False), (10, -1, True)]
    assert env.spec.max_episode_steps == 3


def test_a_goal_task_with_action_repeat_is_still_relabelled_and_has_a_shorter_horizon():
    with assembled("algo=td3 goals=hgg", SMALL_OFF_POLICY, REPEATED % 4) as (run, _):
        assert run.task.horizon == 25
        assert run.task.goals.reward_range == (-1, 0)


@pytest.mark.parametrize("times", [0, 2.5])
def test_a_bad_number_of_repeats_is_refused(times):
    with pytest.raises(InputError, match="whole number of at least 1"):
        train("algo=td3", REPEATED % times)
