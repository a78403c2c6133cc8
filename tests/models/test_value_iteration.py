"""A planner with no critic learns what lies beyond its horizon."""

import numpy as np
import pytest
import torch
from support import SMALL_MODEL, train

import rl_train
from rl_train.core.schedule import Clock
from rl_train.models import planner
from rl_train.models.simulator import ModelStep
from rl_train.models.value_iteration import ValueIteration
from rl_train.nets.state_value import StateValue
from rl_train.storage.folder import METRICS

PETS = f"algo=pets {SMALL_MODEL} algo.learning_starts=50 planner.candidates=12 steps=150"


@pytest.mark.parametrize("reward", [1e-3, -1e3])
def test_the_value_is_the_discounted_reward_until_the_end_in_any_units(reward):
    def step(place, action, rng):
        """From 0 to 1 to 2 to the end. At -1 it stays for ever."""
        after = torch.where(place < 0, place, place + 1)
        return ModelStep(after, torch.full([len(place)], reward), (after[:, 0] > 2).float())

    torch.manual_seed(0)
    value, places = StateValue(1, [32, 32], gamma=0.5), torch.tensor([[-1.0], [0], [1], [2]])
    learner = ValueIteration(value, step, lambda: True, np.random.default_rng(0))
    for _ in range(400):
        learner.update({"obs": places[None], "action": torch.zeros(1, 4, 1)}, Clock(1))
    found = (value(places) / reward).tolist()
    assert found == pytest.approx([2, 1.75, 1.5, 1], abs=0.05)


@pytest.mark.parametrize(("task", "planned"), [("InvertedPendulum", 2), ("Pendulum", 16)])
def test_plans_are_short_and_end_with_a_value_only_where_episodes_terminate(
    task, planned, monkeypatch
):
    result = train(PETS, f"env={task} planner.horizon=16 planner.iterations=1")
    assert ("train/value/loss" in (result.run_dir / METRICS).read_text()) == (planned < 16)

    calls, step = [], planner.model_step
    monkeypatch.setattr(planner, "model_step", lambda *a: calls.append(1) or step(*a))
    policy = rl_train.load_policy(result.run_dir)
    for _ in range(2):  # the second starts from the first's plan
        policy.act(np.zeros(4 if planned < 16 else 3, np.float32))
    assert len(calls) == 2 * planned
