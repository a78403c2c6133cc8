"""Demonstrations of tasks with action masks."""

import numpy as np
import pytest
from file_envs import episodes_of, joined
from support import assembled, fill, train

from rl_train import InputError
from rl_train.cli.evaluate import main as evaluate

TOLL, LADDER = "file_envs:Toll-v0", "file_envs:Ladder-v0"
MASKS = ("action_masks", "next_action_masks")


def write(steps, *left_out):
    np.savez("demos.npz", **{key: steps[key] for key in steps if key not in left_out})


def demonstrated(given):
    with assembled("algo=dqn algo.n_step=1 replay.demo_share=1", given) as (run, sampler):
        fill(run, sampler, 2)
        batch = run.trainers["algo"].loader.columns(20)
    return {name: values.reshape(len(batch["obs"]), -1) for name, values in batch.items()}


@pytest.mark.parametrize("name", ["recorded.npz", "recorded-v0"])
def test_a_recording_carries_its_masks_into_replay(name):
    run_dir = train(f"algo=random env={TOLL} steps=1").run_dir
    assert evaluate([str(run_dir), "--episodes=80", f"--record={name}"]) == 0
    batch = demonstrated(f"env={TOLL} demos={name}")
    seen = np.concatenate([batch["obs"], batch["next_obs"]])
    assert {tuple(row) for row in seen} == {(0, 0, 1, 1), (1, 0, 1, 0), (1, 1, 1, 1), (0, 1, 1, 1)}


@pytest.mark.parametrize("left_out", [MASKS, MASKS[1:]])
def test_no_forbidden_action_is_bootstrapped_from_where_masks_are_unknown(left_out):
    steps = joined(episodes_of(LADDER, 1))
    steps["rewards"] = np.arange(6) / 10
    write(steps, *left_out)
    batch = demonstrated(f"env={LADDER} demos=demos.npz")
    step = (10 * batch["reward"][:, 0]).round().astype(int)
    assert set(step) == set(range(5))
    allowed = batch["next_obs"][:, 1:]
    assert allowed.any(1).all()
    assert (allowed <= steps["next_action_masks"][step]).all()


def test_a_file_without_masks_does_not_teach_a_forbidden_actions_value():
    write(joined(episodes_of(TOLL, 1000)), *MASKS)
    given = "steps=600 algo.hidden=[32] algo.learning_starts=50 algo.updates_per_step=1"
    tuned = "algo.lr=0.01 algo.target_every=20 algo.n_step=1 replay.demo_share=0.9 eval.episodes=9"
    result = train(f"algo=dqn env={TOLL} demos=demos.npz", given, tuned)
    assert result.summary["eval"]["return_mean"] == 2


def test_an_action_that_its_own_mask_forbids_is_refused():
    steps = joined(episodes_of(LADDER, 2))
    write({**steps, "action_masks": ~steps["action_masks"]})
    with pytest.raises(InputError, match="its mask forbids, at step 0 of episode 0"):
        train(f"algo=bc env={LADDER} demos=demos.npz steps=1")


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    ("algo", "left_out"),
    [
        ("bc steps=200", ()),
        ("bco steps=300 algo.learning_starts=300 algo.inverse_updates=200", ("actions",)),
        ("gail steps=2048 algo.rollout=128 algo.lr=5e-3 reward.updates_per_step=0.05", ()),
    ],
)
def test_imitation_learns_the_experts_order_of_preference(algo, left_out):
    write(joined(episodes_of(LADDER, 60, lambda mask: np.flatnonzero(mask)[-1])), *left_out)
    result = train(f"algo={algo} env={LADDER} demos=demos.npz eval.episodes=10")
    assert result.summary["eval"]["return_mean"] == 6


def test_cloning_does_not_count_a_forbidden_choice_against_an_action():
    """Rung 0 is preferred to rung 1 whenever it holds, which is seldom."""
    masks = np.tile([False, True, True, False], (200, 1))
    masks[::10] = [True, True, False, False]
    np.savez("demos.npz", obs=np.zeros(200), actions=masks.argmax(1), action_mask=masks)
    with assembled(f"algo=bc env={LADDER} demos=demos.npz") as (run, _):
        run.clock.steps = 50
        run.trainers["algo"].catch_up(run.clock)
        assert run.policy.greedy(run.policy.tensor(np.float32([[0, 1, 1, 0, 0]]))).item() == 0


def test_the_inverse_model_is_blind_to_masks_that_a_file_lacks():
    steps = joined(episodes_of(LADDER, 30))
    write(steps, "actions", *MASKS)
    given = "algo=bco demos=demos.npz algo.learning_starts=300 algo.inverse_updates=300"
    with assembled(given, f"env={LADDER}") as (run, sampler):
        fill(run, sampler, 300)
        run.trainers["inverse"].catch_up(run.clock)
        labelled = run.trainers["inverse"].learner.label(run.checkpointed["demos"].columns)
    assert np.array_equal(labelled["action"][:, 0], steps["actions"])
