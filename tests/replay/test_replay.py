import numpy as np
import pytest
from support import (
    SMALL_MODEL,
    SMALL_OFF_POLICY,
    assembled,
    fill,
    resume,
    train,
    train_until,
    write_random_demos,
)

from rl_train.core.protocols import Explore, TimeStep
from rl_train.nets.exploration import Noise
from rl_train.replay.episodes import energy_gained
from rl_train.replay.loader import Stage
from rl_train.replay.mirrors import Mirrors

LINE = f"algo=td3 {SMALL_OFF_POLICY} env=odd_envs:Line-v0 algo.n_step=1 algo.batch_size=256"
POSITION, GOAL = 1, 2  # entries of the line's flat observation


def drawn(run):
    return {
        name: values.numpy()
        for name, values in next(run.trainers["algo"].loader.batches(1)).items()
    }


def distances(batch):
    return np.abs(batch["next_obs"][:, POSITION] - batch["obs"][:, GOAL])


@pytest.mark.parametrize("strategy", ["future", "final", "episode"])
@pytest.mark.parametrize("limit", [1, 8])
def test_goals_come_from_the_transitions_own_episode_though_the_ring_wraps(strategy, limit):
    settings = f"relabel.strategy={strategy} relabel.probability=1 replay.capacity=26"
    with assembled(LINE, settings, f"env.num_envs=2 env.max_episode_steps={limit}") as (
        run,
        sampler,
    ):
        history = []
        for _ in range(7):  # the first round ends before any episode of 8 does
            rows = fill(run, sampler, 5).rows.ravel()
            new = run.buffer.gather(rows)
            history += zip(rows, new["obs"][:, GOAL], new["next_obs"][:, POSITION], strict=True)
            batch, kept = drawn(run), history[-26:]
            for row, goal in zip(batch["row"], batch["obs"][:, GOAL], strict=True):
                index, episode = next((i, own) for i, (r, own, _) in enumerate(kept) if r == row)
                among = kept if strategy == "episode" else kept[index:]
                achieved = [position for _, own, position in among if own == episode]
                assert goal in (achieved[-1:] if strategy == "final" else achieved)


@pytest.mark.parametrize("seed", range(4))
def test_a_relabelled_window_is_rewarded_for_its_new_goal_at_every_step(seed):
    envs, window, limit, capacity = np.random.default_rng(seed).integers(1, [4, 5, 9, 30]).tolist()
    settings = (
        f"seed={seed} env.num_envs={envs} algo.n_step={window} env.max_episode_steps={limit} "
        f"replay.capacity={capacity + 30} algo.gamma=0.5 bonus=none"
    )
    with assembled(LINE, settings) as (run, sampler):
        for _ in range(9):
            fill(run, sampler, 5)
        buffer, batch = run.buffer, drawn(run)
    for row, obs, reward in zip(batch["row"], batch["obs"], batch["reward"], strict=True):
        steps = np.arange(min(window, buffer.steps_after(row) + 1))
        reached = np.abs(buffer.next_obs(buffer.later(row, steps))[:, POSITION] - obs[GOAL]) < 0.25
        assert reward == pytest.approx((0.5**steps * reached).sum())


@pytest.mark.parametrize("env", ["LineThatSaysItEnds-v0", "Line-v0 +env.kwargs.ends=true"])
def test_termination_is_recomputed_for_the_new_goal(env):
    with assembled(LINE, f"env=odd_envs:{env} algo.gamma=0.5") as (run, sampler):
        fill(run, sampler, 200)
        batch = drawn(run)
    reached = distances(batch) < 0.25
    assert 0.1 < reached.mean() < 0.9
    assert batch["reward"].tolist() == reached.tolist()
    assert batch["discount"].tolist() == np.where(reached, 0, 0.5).tolist()


def test_a_task_that_goes_on_at_the_goal_is_never_terminated():
    with assembled(LINE, "algo.gamma=0.5") as (run, sampler):
        fill(run, sampler, 200)
        assert (drawn(run)["discount"] == 0.5).all()


@pytest.mark.parametrize(
    ("env", "bounds"),
    [
        ("env=odd_envs:Line-v0", (0, 10)),
        ("env=odd_envs:Line-v0 +env.kwargs.dense=true", (-np.inf, np.inf)),
        ("env=FetchReach env.num_envs=1", (-10, 0)),
        ("env=PointMaze", (0, 10)),
    ],
)
def test_value_bounds_come_from_the_task(env, bounds):
    with assembled(LINE, env, "algo.gamma=0.9") as (run, _):
        clip = run.trainers["algo"].learner.clipped
        assert (clip.low, clip.high) == pytest.approx(bounds)


@pytest.mark.parametrize("quirk", ["tolls=true", "batches=false"])
def test_a_reward_that_reads_info_or_takes_no_batches_is_asked_row_by_row(quirk, caplog):
    with assembled(LINE, f"+env.kwargs.{quirk} algo.task_units=false") as (run, sampler):
        fill(run, sampler, 50)
        drawn(run)
        batch = drawn(run)
    toll = np.abs(batch["action"][:, 0]) if "tolls" in quirk else 0
    np.testing.assert_allclose(batch["reward"], (distances(batch) < 0.25) - toll, atol=1e-6)
    assert caplog.text.count("row by row") == 1


def test_stored_infos_survive_a_resume_and_success_is_found(tmp_path):
    case = LINE, "+env.kwargs.tolls=true algo.batch_size=8 steps=120"
    train_until(70, *case, folder=tmp_path / "run")
    alone, resumed = train(*case).summary, resume(tmp_path / "run").summary
    assert resumed["eval"] == alone["eval"]
    assert alone["eval"]["success_rate"] in (0, 1)
    assert alone["parts"]["relabel"] == "her"


def test_goals_beyond_the_margin_are_passed_over():
    with assembled(LINE, "relabel.margin=0 relabel.probability=1") as (run, sampler):
        run.behaviour.noise = Noise(random_steps=1000, hold=8)  # straight, and often out of bounds
        stored = run.buffer.gather(fill(run, sampler, 200).rows.ravel())
        goals = drawn(run)["obs"][:, GOAL]
    assert np.abs(stored["next_obs"][:, POSITION]).max() > 3
    assert np.abs(goals).max() <= 2
    assert len(set(goals) - set(stored["obs"][:, GOAL])) > 10


def test_noise_on_new_goals_is_in_radii_and_the_reward_follows_it():
    settings = "env=Plane relabel.noise=0.8 relabel.strategy=final relabel.probability=1"
    with assembled(LINE, settings, "env.num_envs=1 algo.batch_size=2000") as (run, sampler):
        fill(run, sampler, 1)
        batch = drawn(run)
    offsets = batch["obs"][:, 4:] - batch["next_obs"][:, 2:4]
    assert offsets.std(0) == pytest.approx([0.8 * 0.15] * 2, rel=0.06)
    assert (batch["reward"] == 0).tolist() == (np.linalg.norm(offsets, axis=1) <= 0.15).tolist()


def test_energy_counts_only_gains_and_clips_them():
    still = np.zeros((4, 3))
    assert energy_gained(still, 0.04, 0.5) == 0
    # 0.5 * 0.25^2 for starting to slide, nothing for stopping, the cap for a fast lift.
    path = np.array([[0, 0, 0], [0.01, 0, 0], [0.01, 0, 0], [0.01, 0, 0.1]])
    assert energy_gained(path, 0.04, 0.5) == pytest.approx(0.03125 + 0.5)
    turn = np.array([[0, 0, 0, 1, 0, 0, 0], [0, 0, 0, np.cos(0.02), np.sin(0.02), 0, 0]])
    assert energy_gained(turn, 0.04, 2.5) == pytest.approx(0.5)


@pytest.mark.parametrize(("recipe", "nudge_counts"), [("tuned", False), ("paper", True)])
def test_a_nudge_within_the_radius_of_success_earns_no_energy(recipe, nudge_counts):
    with assembled(f"algo=td3 env=FetchPush replay=energy recipe={recipe}") as (run, _):
        weigh = run.trainers["algo"].loader.selector.weigh
    nudge, push = (np.array([[0, 0, 0], [length, 0, 0]]) for length in (0.012, 0.06))
    assert weigh(nudge) == pytest.approx(0.5 * 0.3**2 * nudge_counts)
    assert weigh(push) == 0.5


def test_weighted_episodes_fill_their_share_and_evicted_ones_lose_their_weight():
    settings = "replay=energy replay.share=0.5 replay.min_movement=1 replay.capacity=100"
    with assembled(LINE, settings, "algo.learning_starts=1000") as (run, sampler):
        fill(run, sampler, 3)
        assert set(run.trainers["algo"].loader.selector.pick(1, 64)[0].ravel()) == {0, 1, 2}
        episodes = [rows for _ in range(30) for rows in fill(run, sampler, 7).episodes][-12:]
        live = set(run.buffer.rows(np.arange(100)))
        far = {
            r for rows in episodes for r in rows if np.abs(run.buffer.achieved_path(rows)).max() > 1
        }
        rows = run.trainers["algo"].loader.selector.pick(20, 100)[0]
    assert set(rows.ravel()) <= live
    assert set(rows[:, :50].ravel()) & set(np.concatenate(episodes)) == far & live


def test_transforms_keep_the_columns_that_they_do_not_know():
    write_random_demos("FetchPush-v4", steps=100)
    given = "algo=td3 env=FetchPush demos=demos.npz rollouts=model", SMALL_OFF_POLICY, SMALL_MODEL
    with assembled(*given) as (run, sampler):
        loader = run.trainers["algo"].loader
        loader.transforms.insert(0, (Stage.RELABEL, lambda b: {**b, "own": 1.0 + b["row"]}))
        fill(run, sampler, 50)
        for trainer in run.trainers.values():
            trainer.catch_up(run.clock)
        batch = next(loader.batches(1))
    assert {-1} < set(batch["row"].tolist())  # so some are the run's own, and some are not
    assert batch["own"].tolist() == (1.0 + batch["row"]).tolist()


def test_priorities_set_the_odds_and_weights_undo_them():
    settings = "replay=prioritized replay.exponent=0.5 replay.correction=1"
    with assembled(LINE, settings) as (run, sampler):
        fill(run, sampler, 3)
        run.trainers["algo"].loader.selector.feedback(
            np.arange(3), {"priority": np.array([1.0, 4.0, 25.0])}
        )
        fill(run, sampler, 1)  # a new row gets the highest so far
        rows, weights = run.trainers["algo"].loader.selector.pick(1, 130)
    assert np.bincount(rows[0]).tolist() == [10, 20, 50, 50]
    np.testing.assert_allclose(weights[0], np.array([1, 0.5, 0.2, 0.2])[rows[0]])


def test_a_mirrored_push_is_what_the_simulator_gives_for_mirrored_actions():
    with assembled("algo=td3 env=FetchPush env.num_envs=1") as (run, _):
        mirrors, flat = Mirrors(run.task, np.random.default_rng(0)), run.task.spare
        assert Stage.AUGMENT in dict(run.trainers["algo"].loader.transforms)
        fetch = flat.env.unwrapped

        def glancing_push(flip):
            flat.env.reset(seed=0)
            offset = np.array([0.07, 0.022]) * flip
            fetch.data.joint("object0:joint").qpos[:2] = fetch.initial_gripper_xpos[:2] + offset
            fetch.goal = np.array([*(fetch.initial_gripper_xpos[:2] + 2 * offset), 0.42])
            return [flat.step(np.float32([*(flip * [0.5, 0.05]), 0, 0])).obs for _ in range(5)][-1]

        original = glancing_push(np.ones(2))
        assert abs(original[13]) > 0.05, "the cube must turn, to test the angles' signs"
        for index, flip in ((1, [1, -1]), (2, [-1, 1])):
            assert mirrors.action_sign[index].tolist() == [*flip, 1, 1]
            error = (
                original * mirrors.sign[index]
                + mirrors.shift[index]
                - glancing_push(np.array(flip))
            )
            # The arm starts off the table's centre in x, which shifts every x alike.
            error[[0, 3, 25, 28]] -= error[28]
            assert np.abs(np.delete(error, [11, 12, 13, 17, 18, 19])).max() < 0.01
            assert abs(error[13]) < 0.5 * abs(original[13])


def exploration(settings, steps, at_step=1000):
    """The noise on a policy's actions, `[time, env]`."""
    with assembled(f"algo=td3 env=Pendulum steps=2000 algo.learning_starts=0 {settings}") as (
        run,
        _,
    ):
        run.clock.steps = at_step
        run.policy.mlp.flat.requires_grad_(False).zero_()
        explore, carry = Explore(np.random.default_rng(0), run.clock), run.behaviour.initial(2000)
        actions = []
        for step in range(steps):
            seen = TimeStep(
                np.zeros((2000, 3), np.float32), np.full(2000, step == 0), np.zeros(2000)
            )
            action, carry, _ = run.behaviour.act(seen, carry, explore)
            actions.append(action[:, 0])
    return np.array(actions)


def test_exploration_noise_has_its_scale_correlation_hold_and_decay():
    noise = exploration("algo.explore.sigma=0.2 algo.explore.correlation=0.8", 3)
    assert noise.std(1) == pytest.approx([0.2] * 3, rel=0.05)
    assert np.corrcoef(noise[1], noise[2])[0, 1] == pytest.approx(0.8, abs=0.03)
    held = exploration("algo.explore.hold=2 algo.explore.final_scale=0", 3)
    assert (held[0] == held[1]).all()
    assert (held[1] != held[2]).all()
    assert held[0].std() == pytest.approx(0.05, rel=0.05)
    uniform = exploration("algo.explore.sigma=0 algo.explore.epsilon=0.3", 1)
    assert (uniform != 0).mean() == pytest.approx(0.3, abs=0.03)
