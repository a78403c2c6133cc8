"""What single updates do, and learning checks of a few seconds. `make learn` has the real ones."""

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, metrics, train

import rl_train
from rl_train.algos.cppo.config import CPPOConfig
from rl_train.algos.cppo.learner import PidMultiplier
from rl_train.algos.vmpo.learner import PopArt
from rl_train.nets.mlp import Mlp
from rl_train.storage.checkpoint_file import load_checkpoint

SCORED = "eval.episodes=10 algo.hidden=[32,32] algo.gamma=0.3"
OFF = "algo.learning_starts=200 algo.batch_size=64 algo.updates_per_step=0.5 algo.lr=5e-3 steps=800"
ON = "algo.rollout=128 env.num_envs=8 algo.batch_size=128 steps=2560 algo.lr=5e-3"
SAC_V = "sac_v algo.alpha=0.1 algo.reward_scale=1 algo.inputs.normalise=true"
SHORT = {
    "a2c": f"{ON} algo.rollout=32",
    "trac": f"{ON} algo.rollout=32",
    "ppo": f"{ON} algo.epochs=4",
    "trpo": f"{ON} algo.epochs=2",
    "vmpo": f"{ON} algo.epochs=4 algo.mean_bound=0.05",
    "vtrace": "env.num_envs=8 steps=3200 algo.lr=5e-3",
}


@pytest.mark.sampled(4)
@pytest.mark.parametrize("algo", [*SHORT, "dqn", "sarsa", "c51", "rainbow"])
def test_discrete_methods_learn_the_bandit(algo):
    result = train(f"algo={algo} env=ContextualBandit", SCORED, SHORT.get(algo, OFF))
    assert result.summary["eval"]["return_mean"] == 10


@pytest.mark.parametrize(
    ("settings", "ends"),
    [
        ("algo.reward_scale=1", (0, 2)),
        ("algo.reward_scale=500", (0, 1000)),
        ("algo.v_min=-3", (-3, 2)),
        ("algo.v_min=-3 algo.v_max=1", (-3, 1)),
    ],
)
def test_c51s_free_ends_settle_at_the_returns_of_the_task(settings, ends):
    # CartPole pays 1 for each step, so at a discount of 0.5 its returns approach 2.
    run = f"algo=c51 env=CartPole algo.gamma=0.5 {SMALL_OFF_POLICY} algo.v_min=null algo.v_max=null"
    folder = train(run, "algo.updates_per_step=1 algo.lr=0.01 steps=600", settings).run_dir
    atoms = load_checkpoint(folder / "checkpoints")["parts"]["jobs/algo"]["learner"]["atoms"]
    assert (float(atoms[0]), float(atoms[-1])) == approx(ends, rel=0.02, abs=0.01)


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "algo",
    [
        *SHORT,
        "ppo algo.distribution=beta steps=5120 algo.lr=0.01",
        "ddpg",
        "td3",
        "sac algo.alpha=0.1",
        SAC_V,
        f"{SAC_V} algo.reparameterise=false",
        "redq algo.alpha=0.1 algo.policy_delay=1 algo.critics=4",
    ],
)
def test_continuous_methods_learn_to_echo(algo):
    result = train(SCORED, SHORT.get(algo.split()[0], OFF), f"algo={algo} env=odd_envs:Echo-v0")
    assert result.summary["eval"]["return_mean"] > -1.8  # the best constant action gets -3.75


def test_hindsight_learns_a_users_own_goal_task():
    settings = "eval.episodes=20 algo.hidden=[32,32] steps=1400 algo.gamma=0.8"
    assert train("env=odd_envs:Line-v0", OFF, settings).summary["eval"]["success_rate"] >= 0.9


def test_the_unrolled_memory_repeats_what_the_policy_did_when_acting():
    recurrent = "algo.recurrent=true algo.previous_action=true algo.previous_reward=true"
    settings = "algo=ppo env=CartPole env.num_envs=3 algo.rollout=111 algo.sequence_length=8"
    with assembled(settings, SMALL, recurrent, "algo.output_scale=1") as (run, sampler):
        fill(run, sampler, 37)
        assert fill(run, sampler, 37).episodes
        learner = run.trainers["algo"].learner
        data = learner.estimate_advantages(next(run.trainers["algo"].loader.batches(1)), run.clock)
        minibatches = list(learner.minibatches(data))
        assert sum(len(minibatch["x"]) for minibatch in minibatches) == 111
        for minibatch in minibatches:
            params, value = learner.predict(minibatch)
            torch.testing.assert_close(params, minibatch["old_params"])
            torch.testing.assert_close(value, minibatch["old_value"])


def test_a_saved_policy_remembers_until_it_is_reset():
    run = train("algo=ppo env=Pendulum algo.recurrent=true algo.rollout=32 steps=32", SMALL).run_dir
    policy, observation = rl_train.load_policy(run), np.array([1.0, 0, 0.5])
    first, second = policy.act(observation), policy.act(observation)
    policy.reset()
    assert policy.act(observation) == first != second


def test_trpo_and_trac_keep_to_their_limits_at_a_wild_learning_rate():
    wild = "env=CartPole env.num_envs=4 algo.lr=0.1 algo.rollout=100 steps=1000 log.every=100"
    assert all(0 < line["train/kl"] < 0.01 for line in metrics(train("algo=trpo", wild).run_dir))
    lines = metrics(train("algo=trac", wild).run_dir)
    assert max(line["train/trust_region_excess"] for line in lines) > 2
    # Log-probabilities that move by 0.1 at most, in the mean square, bound the KL.
    assert max(line["train/kl"] for line in lines) < 0.01


def test_ppo_logs_its_diagnostics():
    line = metrics(train("algo=ppo env=CartPole algo.rollout=64 steps=64", SMALL).run_dir)[-1]
    names = {"actor_loss", "critic_loss", "kl", "clip_fraction", "explained_variance", "grad_norm"}
    assert {f"train/{name}" for name in names} <= line.keys()
    assert line["train/perplexity"] == approx(np.exp(line["train/entropy"])) == approx(2, abs=0.05)


def test_the_pid_multiplier():
    pid = PidMultiplier(CPPOConfig(kp=1, ki=0.1, kd=2, smoothing=0.5))
    values = []
    for cost in (3, 5, 0, 0, 0):
        pid.update(cost, limit=1)
        values.append(pid.value)
    # P: 1, 2.5, 0.75, -0.125, -0.5625. I: 0.2, 0.6, 0.5, 0.4, 0.3. The smoothed cost rises once.
    assert values == approx([1.2, 2.5 + 0.6 + 2 * 1, 1.25, 0.275, 0])


def test_a_new_cost_limit_takes_over_and_its_violation_weighs_on_the_cost():
    limits = "algo.cost_limit=50 algo.final_cost_limit=0 algo.limit_changes_at=100"
    gains = "algo.kp=0 algo.ki=1 algo.quadratic_weight=3 algo.objective=plain algo.cost_scale=10"
    settings = "algo=cppo env=Budget env.num_envs=1 algo.rollout=50 algo.balancing=none"
    settings += " algo.smoothing=0.5"
    with assembled(settings, SMALL, limits, gains) as (run, sampler):
        learner, losses = run.trainers["algo"].learner, []
        for _ in range(2):
            fill(run, sampler, 50)
            batch = next(run.trainers["algo"].loader.batches(1))
            learner.update(batch, run.clock)
            # No advantage in reward and one in cost: the loss is the cost's weight.
            losses.append(float(learner.policy_loss(torch.ones(1), torch.tensor([[0, 1.0]]), 0.2)))
    excess = float(batch["cost"].sum()) / 10
    assert excess > 0
    assert losses == approx([0, excess + 3 * excess])


@pytest.mark.parametrize("balancing", ["gradient", "kl"])
def test_balancing_measures_without_moving_the_policy(balancing):
    settings = (
        f"algo=cppo env=Budget algo.balancing={balancing} algo.rollout=160 algo.cost_scale=100"
    )
    with assembled(settings, SMALL, "algo.normalise_advantage=true") as (run, sampler):
        fill(run, sampler, 10)
        learner = run.trainers["algo"].learner
        data, before = (
            learner.estimate_advantages(next(run.trainers["algo"].loader.batches(1)), run.clock),
            run.policy.mlp.flat.clone(),
        )
        measure = {"kl": learner._kl_of_epoch, "gradient": learner._gradient_norm}[balancing]
        assert measure(data, 0, run.clock) > measure(data, 1, run.clock) > 0
        assert torch.equal(run.policy.mlp.flat, before)
        assert learner.optimiser.counts == 0


def test_popart_leaves_the_values_where_they_were():
    critic, x = Mlp([2, 8, 1], members=1), torch.randn(5, 2)
    popart, before = PopArt(critic, rate=0.5), critic(x)
    popart.observe(torch.tensor([10.0, 30.0]))
    assert (popart.mean, popart.deviation) == (10, 5.5)
    torch.testing.assert_close(critic(x) * 5.5 + 10, before)


def test_sarsa_is_given_the_action_that_followed():
    settings = "algo=sarsa env=ContextualBandit algo.n_step=2 algo.batch_size=200"
    with assembled(SMALL_OFF_POLICY, settings, "env.num_envs=1") as (run, sampler):
        fill(run, sampler, 25)
        batch, actions = next(run.trainers["algo"].loader.batches(1)), run.buffer["action"][:, 0]
    expected = [actions[row + 2] if row % 10 < 8 and row < 23 else -1 for row in batch["row"]]
    assert batch["next_action"][:, 0].tolist() == expected


def test_the_actor_waits_for_the_critic_warmup():
    with assembled("algo=td3 env=Pendulum algo.critic_warmup=10", SMALL_OFF_POLICY) as (
        run,
        sampler,
    ):
        job, moved, before = run.trainers["algo"], [], run.policy.mlp.flat.clone()
        for steps in (80, 8):
            fill(run, sampler, steps)
            job.catch_up(run.clock)
            moved.append((job.updates, not torch.equal(run.policy.mlp.flat, before)))
    assert moved == [(10, False), (12, True)]


@pytest.mark.parametrize(
    "settings",
    [
        "env=CartPole algo.activation=relu",
        "env=Pendulum",
        "algo.distribution=beta algo.activation=leaky_relu",
    ],
)
def test_acting_in_numpy_gives_the_parameters_that_torch_does(settings):
    with assembled("algo=ppo algo.rollout=32 algo.lr=0.05", SMALL, settings) as (run, sampler):
        assert run.policy.acts_in_numpy
        for _ in range(2):  # before and after the weights and the normaliser have moved
            fill(run, sampler, 2)
            batch = next(run.trainers["algo"].loader.batches(1))
            expected = run.policy.params(run.policy.inputs(batch["obs"]))
            torch.testing.assert_close(batch["params"], expected)
            run.trainers["algo"].learner.update(batch, run.clock)
