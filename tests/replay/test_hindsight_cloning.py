import numpy as np
import pytest
import torch
from support import SMALL_OFF_POLICY, assembled, fill, train, weights

from rl_train import InputError

PLANE = f"algo=td3 env=Plane {SMALL_OFF_POLICY} env.num_envs=1 algo.hindsight_cloning=0.5"
ACHIEVED, DESIRED = slice(2, 4), slice(4, 6)


@pytest.mark.parametrize(("strategy", "share"), [("future", 0.5), ("episode", 0.25)])
def test_the_marked_transitions_are_those_whose_goal_was_achieved_later(strategy, share):
    given = f"algo.batch_size=256 relabel.probability=0.5 relabel.strategy={strategy}"
    with assembled(PLANE, given) as (run, sampler):
        path = run.buffer.next_obs(fill(run, sampler, 30).rows.ravel())[:, ACHIEVED]
        batch = run.trainers["algo"].loader.columns(1)
    for obs, row, marked in zip(batch["obs"], batch["row"], batch["leads_to_goal"], strict=True):
        is_ahead = (path[row:] == obs[DESIRED]).all(1).any()
        assert marked == (is_ahead and (obs[ACHIEVED] != obs[DESIRED]).any())
    assert 0.6 * share < np.mean(batch["leads_to_goal"]) < 1.2 * share


def test_only_marked_transitions_are_cloned():
    batch = {
        "action": torch.tensor([[1.0, 0.0], [-1.0, 1.0]]),
        "leads_to_goal": torch.tensor([True, False]),
    }
    with assembled(PLANE) as (run, _):
        loss = run.trainers["algo"].learner.with_other_losses(3.0, None, torch.zeros(2, 2), batch)
    assert float(loss) == 3 + 0.5 * (0.5 + 0) / 2


@pytest.mark.parametrize("given", ["algo=sac", "algo=td7", "+experiment=mapgo"])
def test_it_changes_what_other_learners_learn(given):
    learner = PLANE.removeprefix("algo=td3"), given, "steps=300"
    plain = train(*learner, "algo.hindsight_cloning=0")
    assert weights(train(*learner).run_dir) != weights(plain.run_dir)


@pytest.mark.parametrize("given", ["relabel=none", "env=Pendulum"])
def test_it_is_refused_without_relabelling(given):
    with pytest.raises(InputError, match=r"hindsight_cloning.*relabel=her"):
        train(PLANE, given, "steps=10")
