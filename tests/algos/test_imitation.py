import gymnasium as gym
import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import (
    RESUME_CASES,
    SMALL_OFF_POLICY,
    assembled,
    fill,
    metrics,
    train,
    weights,
    write_random_demos,
)

from rl_train import load_policy
from rl_train.algos.value_density.density import FutureState
from rl_train.evaluation import camera
from rl_train.nets.flows import Flow
from rl_train.rewards.adversarial import REWARDS


def write_expert(env_id, act, steps, with_actions=True):
    env, rows = gym.make(env_id), []
    observation = env.reset(seed=0)[0]
    for _ in range(steps):
        following, _, terminated, truncated, _ = env.step(action := act(observation))
        rows.append((observation, action, terminated or truncated))
        observation = env.reset()[0] if terminated or truncated else following
    obs, actions, dones = zip(*rows, strict=True)
    np.savez("demos.npz", obs=obs, dones=dones, **({"actions": actions} if with_actions else {}))


@pytest.mark.parametrize(
    "algo",
    [
        "bc steps=200 algo.held_out=0.2",
        "gail steps=3072 algo.rollout=128 algo.lr=5e-3 algo.gamma=0.3 reward.updates_per_step=0.05",
    ],
)
def test_the_bandit_is_learned_from_an_expert(algo):
    write_expert("ContextualBandit-v0", lambda cue: (cue + 1) % 4, 100)
    result = train(f"algo={algo} env=ContextualBandit demos=demos.npz eval.episodes=10")
    assert result.summary["eval"]["return_mean"] == 10
    if algo.startswith("bc"):
        assert metrics(result.run_dir)[-1]["train/validation_loss"] < 0.05
        assert "train/return" not in metrics(result.run_dir)[-1]  # no environment moved


@pytest.mark.parametrize(
    "data", ["algo.learning_starts=300", "algo.learning_starts=0 algo.exploration=random.npz"]
)
def test_bco_infers_the_experts_actions(data):
    write_random_demos("CartPole-v1", "random.npz", steps=300)
    write_expert("CartPole-v1", lambda seen: int(seen[2] + 0.3 * seen[3] > 0), 400, False)
    short = "steps=300 algo.inverse_updates=60 algo.cloning_updates=150"
    result = train("algo=bco env=CartPole demos=demos.npz", short, data)
    assert metrics(result.run_dir)[-1]["train/inverse/held_out_accuracy"] == 1
    assert result.summary["eval"]["return_mean"] > 100  # random play lasts about 22 steps


def test_the_three_rewards():
    logit = torch.tensor([0.8]).logit()
    made = {form: reward(logit).item() for form, reward in REWARDS.items()}
    assert made == approx({"airl": np.log(4), "gail": np.log(0.8), "gaifo": -np.log(0.2)})
    assert REWARDS["gaifo"](torch.tensor(200.0)) == -REWARDS["gail"](torch.tensor(-200.0)) == 200


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", ["gail", "gaifo", "adversarial_sac", "vdi", "uvd"])
def test_the_tasks_own_reward_plays_no_part(name):
    write_random_demos("Pendulum-v1")
    task = "Ford" if name == "uvd" else "Pendulum"
    # By ids of their own, so that no preset tells the two apart.
    rewarded, unrewarded = (
        train(RESUME_CASES[name], f"steps=150 env=odd_envs:{kind}{task}-v0")
        for kind in ("Paid", "Unpaid")
    )
    assert rewarded.summary["eval"]["return_mean"] < 0 == unrewarded.summary["eval"]["return_mean"]
    assert rewarded.summary["updates"] > 0
    assert weights(rewarded.run_dir) == weights(unrewarded.run_dir)


def test_videos_show_the_discriminators_reward(monkeypatch):
    write_random_demos("Pendulum-v1")
    texts, draw = [], camera.captioned
    monkeypatch.setattr(
        camera, "captioned", lambda p, text, w: texts.append(text) or draw(p, text, w)
    )
    train(RESUME_CASES["gail"], "steps=50 eval.video=true env.max_episode_steps=3")
    assert ["discriminator's reward" in text for text in texts] == [False, True, True, True]


def test_the_flow_integrates_to_one_and_inverts():
    torch.manual_seed(0)
    flow, context = Flow(2, 3, couplings=3, hidden=[16]), torch.randn(3)
    for parameter in flow.parameters():
        parameter.detach().normal_(0, 0.2)
    axis = torch.linspace(-12, 12, 241)
    grid = torch.cartesian_prod(axis, axis)
    with torch.no_grad():
        mass = flow.log_density(grid, context.expand(len(grid), -1)).exp().sum() * 0.1**2
        x, contexts = torch.randn(50, 2), torch.randn(50, 3)
        noise, _ = flow.to_noise(x, contexts)
        torch.testing.assert_close(flow.from_noise(noise, contexts), x)
    assert mass == approx(1, abs=0.01)
    assert not torch.allclose(noise, x, atol=0.05)


def test_offsets_are_geometric():
    later = np.broadcast_to(np.arange(3.0)[:, None, None], (3, 7000, 1))
    windows = dict.fromkeys(("obs", "action", "next_obs"), later) | {"row": later[..., 0]}
    offsets = FutureState(0.5, np.random.default_rng(0))(windows)["next_obs"][:, 0].astype(int)
    assert np.bincount(offsets) == approx([4000, 2000, 1000], rel=0.08)


def test_uvd_learns_where_an_action_leads():
    settings = "algo=uvd env=Plane algo.goal_scale=0.5 algo.density.horizon=1 algo.density.lr=0.003"
    plain = "algo.learning_starts=1000 algo.density.noise=0.5 env.num_envs=1"
    with assembled(SMALL_OFF_POLICY, settings, plain) as (run, sampler):
        fill(run, sampler, 1000)
        density = run.trainers["density"].learner
        for batch in run.trainers["density"].loader.batches(200):
            density.observe_batch(batch)
            losses = density.update(batch, run.clock).metrics
    # A perfect model has only its blur left: the entropy of N(0, 0.5^2) in two dimensions.
    assert losses["held_out_loss"].item() == approx(np.log(2 * np.pi * np.e * 0.25), abs=0.5)


@pytest.mark.parametrize(("backup", "expected"), [("sum", [0.1, 9.1]), ("max", [1.0, 9.0])])
def test_uvd_backs_up_its_density_in_place_of_a_reward(backup, expected, monkeypatch):
    settings = f"algo=uvd env=Ford algo.gamma=0.9 algo.density_weight=2 algo.backup={backup}"
    with assembled(SMALL_OFF_POLICY, settings) as (run, _):
        learner = run.trainers["algo"].learner
        monkeypatch.setattr(learner.density, "log_density", lambda *_: torch.tensor(0.5).log())
        batch = dict.fromkeys(("obs", "next_obs"), torch.zeros(2, 6))
        batch |= dict.fromkeys(("action", "next_action"), torch.zeros(2, 2))
        target = learner.td_target(
            {**batch, "discount": torch.full((2,), 0.9)}, torch.tensor([0, 10])
        )
    assert target.tolist() == approx(expected)


@pytest.mark.parametrize(
    ("algo", "env", "steps", "sign"),
    [
        ("gail", "CartPole-v1 env.max_episode_steps=60", 60, {True}),
        ("gaifo", "MountainCar-v0", 50, {True, False}),
        ("gail", "Pendulum-v1", 200, {True, False}),
        ("gaifo", "Pendulum-v1", 200, {True}),
    ],
)
def test_the_reward_never_pays_for_ending_otherwise_than_the_expert(algo, env, steps, sign):
    task = gym.make(env.split()[0])
    seen, actions = (
        [space.sample() for _ in range(2 * steps)]
        for space in (task.observation_space, task.action_space)
    )
    np.savez("demos.npz", obs=seen, actions=actions, episode_lengths=[steps, steps])
    with assembled(f"algo={algo} env={env} demos=demos.npz") as (run, _):
        discriminator = run.trainers["reward"].learner
        discriminator.mlp.forward = lambda x: torch.linspace(-3, 3, len(x))[:, None]
        assert set(discriminator.reward(discriminator.demos.columns) > 0) == sign


def test_the_end_of_a_single_demonstration_is_cloned_too():
    place = np.linspace(-1, 1, 100)
    seen, actions = np.stack([place, 0 * place, 0 * place], 1), np.where(place > 0.82, 2, -2)
    np.savez("demos.npz", obs=seen, actions=actions, dones=place == 1)
    policy = load_policy(train("algo=bc env=Pendulum demos=demos.npz steps=300").run_dir)
    assert policy.act(np.float32(seen[-2])) > 1
