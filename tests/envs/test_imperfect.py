import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from rl_train.wrappers import ActionDelay, ObservationNoise


class Echoes(gym.Env):
    """Shows the action that reached it, for four steps."""

    action_space = spaces.Box(-9, 9, (1,))
    observation_space = spaces.Dict(dict.fromkeys(["state", "critic"], action_space))

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return dict.fromkeys(self.observation_space, np.float32([0])), {}

    def step(self, action):
        self.steps += 1
        return dict.fromkeys(self.observation_space, action), 0.0, self.steps == 4, False, {}


def episode(env, seed, key="state"):
    env.reset(seed=seed)
    return [float(env.step(np.float32([sent]))[0][key][0]) for sent in (1, 2, 3, 4)]


def test_noise_has_its_size_repeats_by_seed_and_spares_the_critic():
    env = ObservationNoise(Echoes(), 0.5)
    errors = np.array([episode(env, seed) for seed in range(200)]) - [1, 2, 3, 4]
    assert errors.std() == pytest.approx(0.5, rel=0.1)
    assert episode(env, 3) == episode(env, 3)
    assert episode(env, 3, "critic") == [1, 2, 3, 4]
    assert episode(ObservationNoise(Echoes(), {"critic": [1.0]}), 3) == [1, 2, 3, 4]


def test_a_batchs_last_observations_are_noisy_too():
    env = ObservationNoise(SyncVectorEnv([Echoes] * 2, autoreset_mode="SameStep"), std=0.5)
    env.reset(seed=0)
    final = [env.step(np.ones((2, 1), np.float32))[4] for _ in range(4)][-1]["final_obs"][1]
    assert final["state"] != final["critic"] == 1


def test_each_episode_draws_a_delay_and_starts_idle():
    env = ActionDelay(Echoes(), [1, 2])
    assert {tuple(episode(env, seed)) for seed in range(20)} == {(0, 1, 2, 3), (0, 0, 1, 2)}


@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_action_of_a_batch_reaches_the_next_episode(mode):
    env = ActionDelay(SyncVectorEnv([Echoes] * 2, autoreset_mode=mode), steps=1)
    env.reset(seed=0)
    for _ in range(5 if mode == AutoresetMode.NEXT_STEP else 4):
        env.step(np.float32([[9], [9]]))
    if mode == AutoresetMode.DISABLED:
        env.reset(options={"reset_mask": np.ones(2, bool)})
    seen = [env.step(np.float32([[1], [2]]))[0]["state"].ravel().tolist() for _ in range(2)]
    assert seen == [[0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("wrapper", "argument"),
    [(ActionDelay, -1), (ObservationNoise, [1, 2]), (ObservationNoise, {"stat": 1})],
)
def test_a_bad_argument_is_refused(wrapper, argument):
    with pytest.raises(ValueError, match=r"^(steps|std) "):
        wrapper(Echoes(), argument)
