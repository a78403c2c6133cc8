import numpy as np
import pytest
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, metrics, train

BONUSES = ["icm", "rnd", "disagreement", "disagreement bonus.encoder=learned bonus.members=3"]


@pytest.mark.parametrize("bonus", BONUSES)
def test_the_bonus_fades_where_the_agent_has_been(bonus):
    settings = f"algo=dqn env=Corridor env.max_episode_steps=6 bonus={bonus} bonus.batch_size=32"
    with assembled(SMALL_OFF_POLICY, settings, "bonus.updates_per_step=0.5") as (run, sampler):
        rows = fill(run, sampler, 400).rows[:, 0]
        run.trainers["bonus"].catch_up(run.clock)
        curiosity, cells = run.trainers["bonus"].learner, np.eye(30, dtype=np.float32)
        far = {"obs": cells[10:-1], "action": np.ones((19, 1), int), "next_obs": cells[11:]}
        assert curiosity.of(run.buffer.gather(rows)).mean() < 0.2 * curiosity.of(far).mean()


def test_the_ensemble_has_as_many_members_as_asked():
    with assembled("bonus=disagreement bonus.members=7") as (run, _):
        assert run.trainers["bonus"].learner.forward_models.members == 7


@pytest.mark.parametrize("bonus", BONUSES[:3])
def test_learners_see_the_bonus_and_reports_do_not(bonus):
    settings = f"env=odd_envs:UnpaidPendulum-v0 env.max_episode_steps=10 bonus={bonus}"
    with assembled(settings, SMALL_OFF_POLICY) as (run, sampler):
        fill(run, sampler, 20)
        assert next(run.trainers["algo"].loader.batches(1))["reward"].min() > 0
        assert not run.buffer["reward"].any()
    a2c = "algo=a2c algo.rollout=20 steps=60 env.num_envs=1"
    line = metrics(train(settings, SMALL, a2c).run_dir)[-1]
    assert line["train/return"] == line["eval/return"] == 0 < line["train/bonus/fresh_bonus"]
