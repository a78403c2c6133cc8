"""Model rollouts end where real episodes do."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from pytest import approx  # noqa: PT013
from support import SMALL_MODEL, SMALL_OFF_POLICY, assembled, fill, train

import rl_train
from rl_train.core.errors import RunError

MODEL = "model.hidden=[16] model.max_steps=400 model.patience=99 model.lr=1e-2 model.every=3000"
PETS = f"algo=pets {MODEL} algo.learning_starts=3000 planner.horizon=2 planner.candidates=12"
RNG = np.random.default_rng(0)


class Brink(gym.Env):
    """A walk that ends beyond 1 on either side, about once in 100 steps; or by `hazard` alone."""

    observation_space, action_space = spaces.Box(-9, 9, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, hazard=None, says=None):
        self.hazard = hazard
        if says:
            self.terminates_at = lambda places: np.abs(places[:, 0]) > says

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = np.zeros(1, np.float32)
        return self.place, {}

    def step(self, action):
        self.place = self.place + np.float32(0.2 * action)
        ends = abs(self.place[0]) > 1 if self.hazard is None else self.np_random.random() < 0.05
        return self.place, 1.0, bool(ends), False, {}


gym.register("Brink-v0", Brink, max_episode_steps=1000)


def end_chances(settings, places, actions):
    with assembled(PETS, "env=Brink-v0", settings) as (run, sampler), torch.enable_grad():
        fill(run, sampler, 3000)
        run.trainers["model"].catch_up(run.clock)
        given = (torch.tensor(values)[:, None] for values in (places, actions))
        with torch.no_grad():
            return run.policy.step(*given, RNG).end_chance.tolist()


def test_a_rare_ending_is_told_from_the_steps_beside_it():
    chances = end_chances("", [0.9, -0.9, 0.9, -0.9, 0.0], [1.0, -1.0, -0.1, 0.1, 1.0])
    assert chances == approx([1, 1, 0, 0, 0], abs=0.1)


def test_an_ending_that_no_state_explains_keeps_its_true_chance():
    chances = end_chances("+env.kwargs.hazard=true", [-0.2, 0.0, 0.2], [0.0, 0.0, 0.0])
    assert chances == approx([0.05] * 3, abs=0.03)


def test_a_task_that_never_ends_is_never_ended():
    assert max(end_chances("env.max_episode_steps=4", [0.0, 5.0], [1.0, 1.0])) < 1e-9


def test_the_tasks_own_rule_is_followed_exactly():
    assert end_chances("+env.kwargs.says=1", [0.83, 0.77], [1.0, 1.0]) == [1, 0]


def test_a_saved_planner_asks_the_task_for_its_rule():
    small = f"{PETS} {SMALL_MODEL} algo.learning_starts=50 steps=60 env.max_episode_steps=5"
    folder = train(small, "env=Brink-v0 +env.kwargs.says=1").run_dir
    env, asked = gym.make("Brink-v0", says=1), []
    env.unwrapped.terminates_at = lambda places: asked.append(places.shape) or places[:, 0] > 1
    rl_train.load_policy(folder, env=env).act(env.reset(seed=0)[0])
    assert (12, 1) in asked


def test_a_rule_that_the_steps_contradict_stops_the_run():
    settings = f"{SMALL_OFF_POLICY} {SMALL_MODEL} rollouts=model algo.learning_starts=500"
    with pytest.raises(RunError, match="terminates_at differs from its step's `terminated`"):
        train("algo=sac env=Brink-v0 +env.kwargs.says=0.3 steps=600", settings)
