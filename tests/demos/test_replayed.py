"""Demonstrations in an off-policy learner's batches, and datasets for the offline learners."""

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, train, weights, write_random_demos

import rl_train
from rl_train import InputError
from rl_train.cli.evaluate import main as evaluate

# Two Pendulum episodes, of 3 and 2 steps. An observation's first entry is 2 plus its row.
ROWS = np.float32([[2 + row, 0, 0] for row in range(5)])
FILE = {
    "observations": ROWS,
    "next_observations": ROWS + np.float32([1, 0, 0]),
    "actions": np.full((5, 1), 1.0),
    "rewards": [1.0, 2, 4, 8, 16],
    "terminations": np.arange(5) == 2,
    "truncations": np.arange(5) == 4,
}
PENDULUM = f"env=Pendulum demos=demos.npz {SMALL} algo.gamma=0.5"


def write(**changes):
    np.savez("demos.npz", **{k: v for k, v in {**FILE, **changes}.items() if v is not None})


def drawn(run, count=20):
    batches = list(run.trainers["algo"].loader.batches(count))
    return {name: torch.stack([batch[name] for batch in batches]).numpy() for name in batches[0]}


def by_row(batch, name, where=slice(None)):
    return dict(
        zip(batch["obs"][where][..., 0].ravel() - 2, batch[name][where].ravel(), strict=True)
    )


@pytest.mark.parametrize("replay", ["uniform", "prioritized"])
def test_each_batch_has_its_share_with_n_step_returns(replay):
    write()
    given = f"algo=td3 algo.n_step=2 replay={replay} replay.demo_share=0.25"
    with assembled(PENDULUM, given) as (run, sampler):
        fill(run, sampler, 50)
        batch = drawn(run)
    is_demo = batch["obs"][..., 0] >= 2
    assert np.array_equal(is_demo, batch["is_demo"])
    assert is_demo.sum(1).tolist() == [4] * 20
    assert by_row(batch, "reward", is_demo) == {0: 2, 1: 4, 2: 4, 3: 16, 4: 16}
    assert by_row(batch, "discount", is_demo) == {0: 0.25, 1: 0, 2: 0, 3: 0.25, 4: 0.5}
    assert set(batch["action"][is_demo].ravel()) == {0.5}


@pytest.mark.parametrize(("limit", "discounts"), [(3, {2: 0.5, 4: 0}), (200, {2: 0, 4: 0})])
def test_a_done_at_the_time_limit_is_no_termination(limit, discounts):
    write(terminations=None, truncations=None, dones=np.isin(range(5), [2, 4]))
    with assembled(PENDULUM, f"algo=iql env.max_episode_steps={limit}") as (run, _):
        assert by_row(drawn(run), "discount") == {0: 0.5, 1: 0.5, 3: 0.5, **discounts}


def test_without_next_observations_only_a_terminal_last_step_is_kept():
    write(next_observations=None)
    with assembled(PENDULUM, "algo=td3_bc") as (run, _):
        assert by_row(drawn(run), "reward") == {0: 1, 1: 2, 2: 4, 3: 8}


@pytest.mark.parametrize("algo", ["td3", "iql"])
def test_a_goal_tasks_rewards_are_recomputed_and_its_goals_relabelled(algo):
    path = np.float32([[step, 7] for step in range(11)])
    parts = {"observation": path, "achieved_goal": path, "desired_goal": np.tile([10, 7], (11, 1))}
    seen = {f"observations/{key}": rows for key, rows in parts.items()}
    np.savez("demos.npz", **seen, actions=np.tile([1, 0], (10, 1)), truncations=np.arange(10) == 9)
    given = f"algo={algo} env=Plane demos=demos.npz algo.n_step=1 replay.demo_share=1"
    with assembled(given, SMALL) as (run, sampler):
        if run.rounds.collects:
            fill(run, sampler, 10)
        batch = drawn(run)
    after, goal = batch["next_obs"][..., 2], batch["obs"][..., 4]
    assert set(goal.ravel()) == set(range(1, 11))
    assert (goal >= after).all()
    assert np.array_equal(batch["reward"], np.where(goal == after, 0, -1))


@pytest.mark.parametrize(
    ("given", "changes", "message"),
    [
        ("algo=iql", {"rewards": None}, "demos.npz: `rewards` is missing.*env=Pendulum"),
        ("algo=sac", {"rewards": [1, 2]}, "`rewards` has 2 rows; expected 5"),
        ("algo=td3", {"rewards": [1, 2, np.nan, 4, 5]}, "`rewards` has NaN or infinity in row 2"),
        ("algo=td3_bc", {"actions": None}, "`actions` is missing"),
        ("algo=td3_bc algo.demos.every=2", {}, "demos.every=1"),
        ("algo=iql bonus=rnd", {}, "algo=iql cannot work with bonus=rnd"),
        ("algo=vtrace", {}, "algo=vtrace does not use demos=.*td3"),
        ("algo=td3 demos=null algo.cloning_weight=1", {}, "algo.cloning_weight.*demos=PATH"),
        ("algo=iql demos=null", {}, "needs demos=PATH"),
    ],
)
def test_refusals(given, changes, message):
    write(**changes)
    with pytest.raises(InputError, match=message):
        train(PENDULUM, given, "steps=10")


def test_cloning_still_ignores_rewards():
    write(rewards=[np.nan], reward=[0])
    assert train(PENDULUM, "algo=bc steps=2").summary["updates"] == 2


@pytest.mark.parametrize("name", ["recorded.npz", "recorded-v0"])
def test_a_recording_keeps_its_rewards(name):
    expert = train("algo=random env=Pendulum steps=10 env.max_episode_steps=6").run_dir
    assert evaluate([str(expert), "--episodes=2", f"--record={name}"]) == 0
    with assembled(PENDULUM, f"algo=iql demos={name}") as (run, _):
        steps = run.buffer.gather(np.arange(12))
    (cos, sin, speed), torque = steps["obs"].T, 2 * steps["action"][:, 0]
    cost = np.arctan2(sin, cos) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
    assert steps["reward"] == approx(-cost, abs=1e-4)
    assert np.flatnonzero(steps["truncated"]).tolist() == [5, 11]


def test_a_value_learner_replays_demonstrations():
    write_random_demos("CartPole-v1")
    given = f"algo=dqn env=CartPole {SMALL_OFF_POLICY} steps=100"
    assert weights(train(given, "demos=demos.npz").run_dir) != weights(train(given).run_dir)


def test_the_q_filter_clones_only_demonstrations_that_the_critic_prefers():
    write()
    batch = {
        "action": torch.tensor([[0.5], [-0.25], [1.0]]),
        "is_demo": torch.tensor([1, 1, 0]) > 0,
    }
    for q_filter, expected in (("true", 0.25 / 2), ("false", (0.25 + 0.0625) / 2)):
        with assembled(PENDULUM, f"algo=td3 algo.cloning_weight=1 algo.q_filter={q_filter}") as (
            run,
            _,
        ):
            learner = run.trainers["algo"].learner
            learner.critics.q = lambda x, action, member: action[:, 0]
            assert float(learner.with_other_losses(0, None, torch.zeros(3, 1), batch)) == approx(
                expected
            )


@pytest.mark.sampled(1)
@pytest.mark.parametrize("algo", ["td3_bc", "iql"])
def test_offline_learners_beat_the_datasets_mean_action_and_go_on_online(algo):
    actions = np.random.default_rng(0).uniform(-2, 2, (500, 1))
    rewards = -np.square(actions[:, 0] - 1)
    np.savez(
        "demos.npz", obs=np.zeros((500, 3)), actions=actions, rewards=rewards, terminals=[1] * 500
    )
    offline = train(PENDULUM, f"algo={algo} steps=500 algo.batch_size=64 algo.lr=5e-3 algo.tau=0.1")
    assert rl_train.load_policy(offline.run_dir).act(np.zeros(3, np.float32)) == approx(
        0.8, abs=0.4
    )
    for later in (algo, "td3"):
        given = f"algo={later} env=Pendulum {SMALL_OFF_POLICY} init={offline.run_dir} steps=240"
        online = train(given)
        assert "train/return" in (online.run_dir / "metrics.jsonl").read_text()
