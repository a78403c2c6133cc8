import gymnasium as gym
import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL_MODEL, SMALL_OFF_POLICY, assembled, fill, metrics, train

import rl_train
from rl_train import InputError
from rl_train.cli.export import main as export
from rl_train.core.protocols import TimeStep
from rl_train.models.simulator import ModelStep
from rl_train.ops.trajectory_search import best_of, smoothed
from rl_train.replay.loader import NOT_STORED

PETS = f"algo=pets {SMALL_MODEL} algo.learning_starts=50 planner.horizon=2 planner.candidates=12"


def first_sight(obs):
    return TimeStep(np.float32(obs), np.ones(len(obs), bool), np.zeros(len(obs), np.float32))


def fit(run, sampler, steps):
    fill(run, sampler, steps)
    run.trainers["model"].catch_up(run.clock)


@pytest.mark.parametrize("place", range(5))
def test_the_best_candidate_wins_wherever_it_stands(place):
    scores = torch.tensor([[0.0, 1, torch.nan, 1, 0]] * 2)
    scores[0, place] = scores[1, 4 - place] = 2
    assert best_of(torch.arange(10).view(2, 5), scores).tolist() == [place, 9 - place]


def test_smoothed_noise_keeps_its_variance():
    torch.manual_seed(0)
    noise = smoothed(torch.randn(20_000, 8, 1), 0.7)[..., 0]
    assert noise.var(0).numpy() == approx(1, abs=0.05)
    assert (noise[:, -1] * noise[:, -2]).mean() == approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    "planner",
    [
        "shooting planner.candidates=400 algo.explore.epsilon=1",
        "cem planner.iterations=6",
        "mppi planner.iterations=8",
    ],
)
def test_with_the_true_dynamics_a_planner_finds_the_known_action(planner):
    """Only the first action counts, and its reward is a step late: -(action - entry 0)^2."""

    def true_step(obs, action, rng):
        wanted, owed, time = obs.T
        after = torch.stack([wanted, -((action[:, 0] - wanted) ** 2) * (time == 0), time + 1], 1)
        return ModelStep(after, owed, torch.zeros(len(obs)))

    settings = f"env=Pendulum planner={planner} planner.horizon=2"
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, _), torch.no_grad():
        run.policy.model.inputs.count += 1
        run.policy.step = true_step
        seen = first_sight([[-0.8, 0, 0], [0.1, 0, 0], [0.6, 0, 0]])
        action = run.policy.act(seen, run.policy.initial(3), None).action
    assert action[:, 0] == approx([-0.8, 0.1, 0.6], abs=0.07)


def test_the_ensemble_learns_a_step_and_its_reward():
    settings = "algo=pets env=Pendulum algo.hidden=[32,32] algo.learning_starts=600"
    with assembled(settings, "model.every=1000 env.num_envs=2") as (run, sampler), torch.no_grad():
        with torch.enable_grad():
            fit(run, sampler, 600)
        real = run.buffer.gather(fill(run, sampler, 10).rows[:, 0])
        told = (torch.from_numpy(real[name]) for name in ("obs", "action"))
        state, reward, end = run.policy.model.predict(*told, np.random.default_rng(0), False)
    change = np.abs(real["next_obs"] - real["obs"]).mean()
    assert np.abs(state.numpy() - real["next_obs"]).mean() < 0.2 * change
    assert reward.numpy() == approx(real["reward"], abs=1.5)
    assert end.max() < 0.1


def test_a_refit_looks_at_a_bounded_sample_and_never_trains_on_held_out_transitions():
    with assembled(PETS, "env=Pendulum env.num_envs=1 model.max_transitions=100") as (run, sampler):
        fill(run, sampler, 400)
        first, second = run.trainers["model"].loader.batches(2)
    assert len(first["row"].unique()) == 100
    assert set(range(350, 400)) < set(first["row"].tolist())
    held, trained = first["row"][first["held_out"]], second["row"][~second["held_out"]]
    assert 10 < len(held) < 30
    assert not set(held.tolist()) & set(trained.tolist())


@pytest.mark.parametrize("planner", ["shooting", "cem planner.elites=2", "mppi"])
def test_a_diverged_model_puts_no_nan_into_an_action_or_a_batch(planner):
    settings = (
        f"env=Pendulum rollouts=model planner={planner} planner.horizon=2 planner.candidates=4"
    )
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, sampler):
        fit(run, sampler, 60)
        run.policy.model.mlp.flat.detach()[::2] = torch.nan
        run.policy.model.mlp.flat.detach()[1::2] = torch.inf
        fill(run, sampler, 10)
        run.trainers["rollouts"].catch_up(run.clock)
        batch = next(run.trainers["algo"].loader.batches(1))
    assert (batch["row"] == NOT_STORED).any()
    assert all(column.isfinite().all() for column in batch.values())


def test_batches_mix_real_and_model_transitions_with_the_tasks_reward():
    settings = "+experiment=mapgo algo.batch_size=40 rollouts.real_share=0.25 algo.n_step=1"
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, sampler):
        fit(run, sampler, 50)
        run.trainers["rollouts"].catch_up(run.clock)
        batches = list(run.trainers["algo"].loader.batches(20))
    for batch in batches:
        assert (batch["row"] == NOT_STORED).tolist() == [False] * 10 + [True] * 30
        gap = (batch["next_obs"][:, 2:4] - batch["next_obs"][:, 4:]).norm(dim=1)
        assert batch["reward"].tolist() == (-(gap > 0.15).float()).tolist()
    assert any((batch["reward"][10:] == 0).any() for batch in batches)


def test_foresight_uses_the_model_for_near_goals_and_hindsight_for_far_ones():
    settings = "env=Plane relabel=foresight relabel.horizon=5 algo.batch_size=500 algo.n_step=1"
    settings += " env.num_envs=1 relabel.probability=1"
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, sampler):
        fill(run, sampler, 100)
        assert next(run.trainers["algo"].loader.batches(1))["obs"].max() <= 20  # no model yet
        run.checkpointed["relabel"].predict_states = lambda obs, steps, rng: (
            100 + steps[:, None] + 0 * obs
        )
        batch = next(run.trainers["algo"].loader.batches(1))
    steps, left = batch["obs"][:, 4] - 100, 99 - batch["row"]
    foreseen = steps > 0
    assert set(steps[foreseen].tolist()) == {1, 2, 3, 4, 5}
    assert (steps[foreseen] <= left[foreseen]).all()
    # The goal that a transition itself achieved stays, and so does its reward.
    assert (batch["reward"][(left <= 5) & ~foreseen] == 0).all()
    assert not foreseen[left == 0].any()
    assert foreseen[left > 50].float().mean() < 0.2


def test_a_saved_planner_plans_alone_and_cannot_be_exported(capsys):
    settings = "algo=pets env=odd_envs:Echo-v0 algo.hidden=[32] algo.lr=0.02 steps=300"
    result = train(settings, "algo.learning_starts=300 planner.horizon=1 eval.episodes=5")
    assert result.summary["eval"]["return_mean"] > -1.8  # the best constant action gets -3.75
    names = {"training_loss", "validation_loss", "error_after_5_steps"}
    assert {f"train/model/{name}" for name in names} <= metrics(result.run_dir)[-1].keys()

    policy, env = (
        rl_train.load_policy(result.run_dir / "policy.safetensors"),
        gym.make("odd_envs:Echo-v0"),
    )
    observation, total, ended = env.reset(seed=0)[0], 0, False
    while not ended:
        observation, reward, _, ended, _ = env.step(policy.act(observation))
        total += reward
    assert total > -1.8
    assert export([str(result.run_dir), "out.onnx"]) == 2
    assert "plans" in capsys.readouterr().err


def test_a_planner_on_a_dense_goal_task_asks_the_task_for_its_reward():
    run_dir = train(PETS, "env=FetchReachDense steps=100").run_dir
    env, asked = gym.make("FetchReachDense-v4"), []
    pay = env.unwrapped.compute_reward
    env.unwrapped.compute_reward = lambda *given: asked.append(given[0].shape) or pay(*given)
    observation = env.reset(seed=0)[0]
    assert rl_train.load_policy(run_dir, env).act(observation) == approx(
        rl_train.load_policy(run_dir).act(observation)
    )
    assert (12, 3) in asked


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("algo=ppo planner=cem", "planner=cem .* algo=ppo"),
        ("algo=pets planner=none", "algo=pets .* planner=none"),
        ("algo=pets planner=shooting", "algo=pets .* planner=shooting"),
        ("algo=sac env=PixelPoint rollouts=model", "rollouts=model .* env=PixelPoint"),
    ],
)
def test_refusals_name_both_parts(settings, named):
    with pytest.raises(InputError, match=named):
        train(settings)


def test_model_rollouts_hold_their_random_actions_and_decay_their_noise():
    settings = "algo=ddpg env=Pendulum rollouts=model algo.explore.epsilon=1 algo.explore.hold=3"
    settings += " algo.explore.sigma=0 algo.explore.final_scale=0 steps=100"
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, _), torch.no_grad():
        simulator, obs = run.trainers["rollouts"].learner.simulator, torch.zeros(6, 3)
        explorer = simulator.explorer(6, np.random.default_rng(0))
        first = explorer.act(obs)
        explorer.keep(np.arange(6) % 2 == 0)
        second, third, fourth = (explorer.act(obs[:3]) for _ in range(3))
        assert first[::2].tolist() == second.tolist() == third.tolist() != fourth.tolist()
        run.clock.steps = 100
        assert explorer.act(obs[:3]).tolist() == run.policy.greedy(obs[:3]).tolist()


def test_model_transitions_are_mirrored_too():
    settings = "algo=ddpg env=FetchReach rollouts=model rollouts.real_share=0.1 algo.batch_size=99"
    with assembled(SMALL_OFF_POLICY, SMALL_MODEL, settings) as (run, sampler):
        fit(run, sampler, 50)
        run.trainers["rollouts"].catch_up(run.clock)
        run.trainers["rollouts"].learner.ring["action"][:] = 1
        batches = list(run.trainers["algo"].loader.batches(4))
    sideways = torch.cat([batch["action"][batch["row"] == NOT_STORED, 1] for batch in batches])
    assert set(sideways.tolist()) == {-1, 1}
    assert sideways.mean() == approx(0, abs=0.2)


def test_the_last_decisions_elites_are_candidates_again_a_step_on():
    settings = "env=Pendulum planner.kept_share=0.25 planner.iterations=1 planner.horizon=3"
    with assembled(PETS, settings) as (run, _), torch.no_grad():
        run.policy.model.inputs.count += 1
        tried = []

        def pays_for_torque(obs, action, rng):
            tried.append(action[:, 0])
            return ModelStep(obs, action[:, 0], torch.zeros(len(obs)))

        run.policy.step, seen = pays_for_torque, first_sight([[1, 0, 0]])
        carry = run.policy.act(seen, run.policy.initial(1), None).carry
        run.policy.act(seen._replace(first=~seen.first), carry, None)
    before, after = torch.stack(tried, 1).split(3, 1)
    best = before[before.sum(1).topk(3).indices]
    assert after[-3:].tolist() == best[:, [1, 2, 2]].tolist()
