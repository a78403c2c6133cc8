"""TQC, CrossQ, TD7 and the offline learners, against values worked out by hand."""

import math

import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL, assembled, fill, train, write_random_demos
from torch.nn import functional

from rl_train import InputError
from rl_train.core.protocols import InsertResult
from rl_train.nets.norms import WARM_UP_BATCHES, BatchRenorm
from rl_train.nets.optimiser import Optimiser
from rl_train.ops.losses import expectile_loss, quantile_huber_loss
from rl_train.storage.checkpoint_file import load_checkpoint

LINEAR = "env=Pendulum algo.hidden=[] algo.inputs.normalise=false algo.policy_delay=1"
BATCH = {
    "obs": torch.zeros(2, 3),
    "action": torch.zeros(2, 1),
    "reward": torch.tensor([1.0, 3.0]),
    "next_obs": torch.tensor([[2.0, 0, 0], [2.0, 0, 0]]),
    "discount": torch.tensor([0.5, 0.0]),
}


def set_biases(network, biases, first_weight=0.0):
    ((weight, bias),) = network.layers(network.flat.detach())
    weight.zero_()[:, 0] = first_weight
    bias.copy_(torch.tensor(biases).view_as(bias))


def update(run, batch=BATCH):
    learner = run.trainers["algo"].learner
    learner.prepare()
    return learner.update(batch, run.clock)


def test_the_quantile_loss_and_its_gradient_are_the_weighted_huber_loss():
    torch.manual_seed(0)
    quantiles, targets = torch.randn(2, 3, 4).mul(2).requires_grad_(), torch.randn(3, 5)
    expected = sum(
        abs((m + 0.5) / 4 - float(target < quantiles[n, b, m]))
        * functional.huber_loss(quantiles[n, b, m], target)
        for n in range(2)
        for b in range(3)
        for m in range(4)
        for target in targets[b]
    ) / (2 * 4 * 5)
    loss = quantile_huber_loss(quantiles, targets).sum()
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(one, quantiles) for one in (loss, expected)))


def test_tqc_drops_the_largest_of_the_pooled_quantiles():
    with assembled(LINEAR, "algo=tqc algo.quantiles=3 algo.dropped=1 algo.alpha=1e-9") as (run, _):
        learner = run.trainers["algo"].learner
        set_biases(learner.critics, [0.0] * 6)
        set_biases(learner.target_critics, [[1.0, 2, 3], [6, 50, 70]])
        assert update(run).write_back["priority"].tolist() == approx([1 + 0.5 * 3, 3])


def test_crossq_bootstraps_from_the_online_critics_in_one_pass():
    with assembled(LINEAR, "algo=crossq algo.alpha=1e-9") as (run, _):
        critics, rows = run.trainers["algo"].learner.critics, []
        set_biases(critics, [0.0, 1.0], first_weight=3.0)
        forward = critics.forward
        critics.forward = lambda x, *rest: rows.append(len(x)) or forward(x, *rest)
        assert update(run).write_back["priority"].tolist() == approx([4 - 0.5, 3 - 0.5])
        assert rows[0] == 4


def test_batch_renormalisation_starts_as_batch_norm_and_then_follows_the_running_statistics():
    x, norm = torch.tensor([[1.0], [3.0]]), BatchRenorm(1, 1)
    assert norm(x, 0, True).flatten().tolist() == approx([-1, 1], abs=1e-4)
    assert float(norm.running_mean) == approx(0.02)
    norm.batches.fill_(WARM_UP_BATCHES)
    for mean, variance, expected in ((1, 4, [0, 1]), (-98, 100, [5 - 1 / 3, 5 + 1 / 3])):
        norm.running_mean.fill_(mean)
        norm.running_var.fill_(variance)
        assert norm(x, 0, True).flatten().tolist() == approx(expected, abs=1e-4)


def test_td7_hands_its_encoders_on_and_clips_values_to_those_seen():
    given = f"algo=td7 env=Pendulum {SMALL} algo.embedding=4 algo.target_every=2"
    with assembled(given) as (run, _):
        learner = run.trainers["algo"].learner
        learner.target_critics.q = lambda x, action: torch.full((2, 2), 100.0)
        first = learner.encoders.f.flat.clone()
        update(run)
        assert learner.seen_range.tolist() == [1, 3], "at first the next value is held at 0"
        assert torch.equal(learner.critics.encoders.f.flat, first)
        update(run)
        second = learner.encoders.f.flat.clone()
        assert not torch.equal(first, second)
        for online, target in (
            (learner.critics, learner.target_critics),
            (learner.actor.mlp, learner.target_actor),
        ):
            assert torch.equal(online.encoders.f.flat, second)
            assert torch.equal(target.encoders.f.flat, first)
        update(run, {**BATCH, "discount": torch.ones(2)})
        assert learner.seen_range.tolist() == [1, 3 + 3]


def test_td7_saves_the_policy_with_the_best_return_and_holds_updates_until_then():
    given = "algo=td7 env=Pendulum algo.checkpoints=true algo.learning_starts=0 algo.embedding=4"
    with assembled(given, SMALL) as (run, sampler):
        rows, trainer = fill(run, sampler, 10).rows, run.trainers["algo"]
        assert trainer.schedule.total(run.clock) == 0
        for number, (reward, saved) in enumerate([(-2, 0), (-3, 0), (-1, 2)]):
            run.buffer["reward"][rows] = reward
            trainer.learner.actor.mlp.head.first.flat.data.fill_(number)
            trainer.schedule.observe(InsertResult(rows, [rows.ravel()], rows[:0]))
            assert set(run.policy.mlp.head.first.flat.tolist()) == {saved}
        assert trainer.schedule.total(run.clock) == 10


def test_iql_fits_an_expectile_and_bootstraps_from_it():
    assert float(expectile_loss(torch.tensor([2.0, -1]), 0.7)) == approx((0.7 * 4 + 0.3) / 2)
    write_random_demos("Pendulum-v1")
    given = "algo=iql demos=demos.npz algo.lr=1e-9 algo.normalise_advantage=false"
    with assembled(LINEAR, given, "algo.inverse_temperature=2") as (run, _):
        learner = run.trainers["algo"].learner
        set_biases(learner.critics, [0.0, 0])
        set_biases(learner.target_critics, [5.0, 1.5])
        set_biases(learner.state_value, [1.0], first_weight=2.0)
        set_biases(learner.actor.mlp, [math.atanh(0.5)])
        result = update(run)
    assert result.write_back["priority"].tolist() == approx([1 + 0.5 * 5, 3])
    assert result.metrics["value_loss"].item() == approx(0.7 * 0.5**2)
    surprise = 0.5 * 0.5**2 + 0.5 * math.log(math.tau)
    assert result.metrics["actor_loss"].item() == approx(math.exp(2 * 0.5) * surprise)


def test_td3_bc_weighs_the_value_by_its_size():
    write_random_demos("Pendulum-v1")
    with assembled(LINEAR, "algo=td3_bc demos=demos.npz") as (run, _):
        loss = run.trainers["algo"].learner.actor_loss(
            torch.tensor([30.0, -10]), torch.tensor([[1.0], [0]]), BATCH
        )
    assert float(loss) == approx(-2.5 * 10 / 20 + 0.5)


@pytest.mark.parametrize("as_type", [float, torch.tensor])
def test_the_learning_rate_falls_at_each_milestone(as_type):
    for progress, lr in ((0.49, 1.0), (0.5, 0.1), (0.9, 0.01)):
        weight = torch.zeros(1, requires_grad=True)
        optimiser = Optimiser([weight], 1.0, milestones={0.5: 0.1, 0.8: 0.1})
        optimiser.step([torch.ones(1)], as_type(progress))  # Adam's first step is the rate
        assert weight.item() == approx(-lr, rel=1e-4)


def test_v_traces_actor_waits_for_the_warm_up_and_the_delay():
    given = f"algo=vtrace env=Pendulum {SMALL} algo.critic_warmup=2 algo.policy_delay=2"
    with assembled(given) as (run, sampler):
        fill(run, sampler, 64)
        trainer, moved = run.trainers["algo"], []
        for batch in trainer.loader.batches(6):
            networks = trainer.learner.actor.mlp, trainer.learner.critic
            before = [network.flat.clone() for network in networks]
            trainer.learner.update(batch, run.clock)
            moved.append([not n.flat.equal(old) for n, old in zip(networks, before, strict=True)])
    assert moved == [[bool(actor), True] for actor in (0, 0, 0, 1, 0, 1)]


def test_rnd_trains_on_a_share_of_its_batch():
    with assembled(f"algo=ppo env=Pendulum {SMALL} bonus=rnd bonus.train_share=0.25") as (run, _):
        rnd, step = run.trainers["bonus"].learner, {"next_obs": torch.randn(8, 3)}
        assert rnd.losses(step)["loss"].item() == approx(rnd.bonus(step)[:2].mean().item())


def test_bco_takes_the_inverse_model_of_an_earlier_run():
    def inverse_weights(run):
        parts = load_checkpoint(run / "checkpoints")["parts"]
        return parts["jobs/inverse"]["learner"]["networks"]["1.flat"].tolist()

    write_random_demos("Pendulum-v1")
    bco = f"algo=bco env=Pendulum demos=demos.npz {SMALL} steps=100 algo.cloning_updates=2"
    first = train(bco, "algo.learning_starts=100 algo.inverse_updates=3").run_dir
    reuse = f"seed=1 algo.learning_starts=0 algo.inverse_updates=0 algo.inverse_model={first}"
    assert inverse_weights(train(bco, reuse).run_dir) == inverse_weights(first)
    for change, message in (
        ("algo.inverse_hidden=[8]", r"has algo.inverse_hidden=\[64, 64\]"),
        ("algo.inverse_model=demos.npz", "not the folder of a BCO run"),
    ):
        with pytest.raises(InputError, match=message):
            train(bco, reuse, change)
