"""`algo=auto`, and that no default depends on a task's name."""

from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from support import train

from rl_train import InputError
from rl_train.config.catalogue import Catalogue
from rl_train.config.compose import Composer
from rl_train.config.explain import explanation
from rl_train.config.presets import rules
from rl_train.envs.make import registered_spec
from rl_train.training.display import Observer

CATALOGUE = Catalogue()
ACTIONS = {
    "bounded": spaces.Box(-2, 2, (2,)),
    "unbounded": spaces.Box(-np.inf, np.inf, (2,)),
    "discrete": spaces.Discrete(3),
    "several": spaces.MultiDiscrete([2, 3]),
    "switches": spaces.MultiBinary(2),
}


class Acting(gym.Env):
    observation_space = spaces.Box(-1, 1, (2,))

    def __init__(self, actions):
        self.action_space = ACTIONS[actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2, np.float32), {}

    def step(self, action):
        return np.zeros(2, np.float32), 1.0, False, False, {}


gym.register("AnyActions-v0", Acting, max_episode_steps=5)


def settings(text, config_dir=None):
    return Composer(config_dir).compose(text.split()).config().flat()


class Panel(Observer):
    def started(self, panel, *_):
        self.parts = panel["parts"]


@pytest.mark.sampled(1, always=["bounded-simba_v2"])
@pytest.mark.parametrize(
    ("actions", "algo"),
    [
        ("bounded", "simba_v2"),
        ("discrete", "c51"),
        *((kind, "ppo") for kind in ("unbounded", "several", "switches")),
    ],
)
def test_the_default_learner_suits_the_actions_and_is_named(actions, algo):
    task, panel = f"env=AnyActions-v0 +env.kwargs.actions={actions} steps=16", Panel()
    assert train(task, observer=panel).summary["algo"] == algo
    assert f"algo=auto picked {algo}, for " in panel.parts
    assert settings(task) == settings(f"{task} algo=auto") == settings(f"{task} algo={algo}")


def test_the_picked_learner_takes_its_own_settings_and_is_explained():
    assert settings("env=CartPole algo.v_max=7")["algo.v_max"] == 7
    assert "set by algo=auto picked c51" in explanation(Composer(), ["env=CartPole"])
    with pytest.raises(InputError, match=r"Unknown setting algo\.v_max"):
        settings("env=Pendulum algo.v_max=7")


def test_a_task_that_cannot_be_made_here_is_left_to_its_job():
    absent = "env=AnyActions-v0 env.goal_task=false"  # it lacks an argument
    assert "could not be made" in Composer().compose(absent.split()).pick.reason
    with pytest.raises(InputError, match=r"Cannot make env=AnyActions-v0.*actions"):
        train(absent)


@pytest.mark.parametrize("recipe", CATALOGUE.options("recipe"))
def test_no_shipped_rule_names_a_task(recipe):
    assert [rule.when for rule in rules(CATALOGUE, recipe) if "env" in rule.when] == []


SIMULATED = [t for t, o in CATALOGUE.options("env").items() if t != "none" and not o.kwargs]


@pytest.mark.sampled(2, always=["FetchPush-auto"])
@pytest.mark.parametrize("algo", ["auto", "ppo", "sac"])
@pytest.mark.parametrize("task", SIMULATED)
def test_a_shipped_task_under_another_name_gets_the_same_learner(task, algo, monkeypatch):
    ours = settings(f"algo={algo} env={task}")
    copy = replace(registered_spec(ours["env.id"]), id="Unheard-v0")
    monkeypatch.setitem(gym.registry, copy.id, copy)
    theirs = settings(f"algo={algo} env={copy.id}")
    own = ("steps", "eval.every", "env.id", "env.name", "env.num_envs", "env.knowledge")
    own += ("env.log_info",)  # only what is logged
    assert [key for key in ours if ours[key] != theirs[key] and not key.startswith(own)] == []


def test_a_users_task_file_beats_shipped_rules():
    Path("own/env").mkdir(parents=True)
    text = "defaults: [Pendulum, _self_]\nsteps: 500\nenv: {num_envs: 3}\nalgo: {lr: 0.5}"
    Path("own/env/Mine.yaml").write_text(f"# @package _global_\n{text}")
    mine, stock = settings("algo=ppo env=Mine", "own"), settings("algo=ppo env=Pendulum")
    assert (stock["steps"], stock["env.num_envs"]) == (300_000, 16)
    assert (mine["steps"], mine["env.num_envs"], mine["algo.lr"]) == (500, 3, stock["algo.lr"])
