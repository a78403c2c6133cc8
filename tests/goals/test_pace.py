"""Curricula that follow measured success."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from scipy.stats import gaussian_kde
from support import SMALL_OFF_POLICY, assembled, fill, metrics, train

from rl_train import InputError
from rl_train.core.protocols import Explore, Start, TimeStep
from rl_train.core.spec import Spec
from rl_train.envs.episode import TrainingEnv
from rl_train.envs.goals.stall import StallLimit
from rl_train.envs.make import make_env
from rl_train.goals.config import HggConfig
from rl_train.goals.geometry import Geometry
from rl_train.goals.graph import GraphDistance, roomiest_graph
from rl_train.goals.matching import step_towards
from rl_train.goals.mega import log_density, omega_share
from rl_train.goals.pace import Pace

SMALL = f"algo=td3 {SMALL_OFF_POLICY} env=Plane env.num_envs=1"
ROUND_THE_WALL = np.linspace([2, 2], [17, 10], 30), np.linspace([17, 10], [2, 18], 30)


def hopeful(curriculum):
    curriculum.value = lambda obs: np.zeros(len(obs))
    return curriculum


def pool(hgg, path):
    hgg.observe_episode(np.float32([*path[0], *path[0], 0, 0]), np.float32(path))


def goals_of(starts):
    return np.array([start.goal for start in starts])


def test_the_difficulty_settles_where_the_target_share_succeeds():
    pace, rng, levels = Pace(HggConfig(target_success=0.4)), np.random.default_rng(0), []
    for _ in range(3000):
        came_close = rng.random() < 1 - pace.difficulty
        pace.curriculum_episode(came_close, came_close)
        levels.append(pace.difficulty)
    assert np.mean(levels[500:]) == approx(0.6, abs=0.03)


def test_the_difficulty_stays_near_a_sharp_frontier_though_outcomes_come_late():
    pace, levels = Pace(HggConfig()), [0.0] * 14
    for _ in range(3000):
        came_close = levels[-14] < 0.5
        pace.curriculum_episode(came_close, came_close)
        levels.append(pace.difficulty)
    assert levels[-1000:] == approx([0.5] * 1000, abs=0.09)


def test_the_hand_over_needs_real_success_and_can_be_undone():
    pace = Pace(HggConfig(min_task_share=0.15, hand_over_success=0.5))
    pace.task_episode(True)
    assert pace.task_share == approx(0.25)
    for outcome, share in ((True, 1.0), (False, 0.15)):
        for _ in range(20):
            pace.task_episode(outcome)
        assert pace.task_share == approx(share)


def test_one_lucky_crossing_sends_no_goal_over_the_wall_before_its_time():
    with assembled(SMALL, "env=PlaneWall goals=graph_hgg") as (run, _):
        hgg = hopeful(run.curriculum)
        pool(hgg, np.concatenate(ROUND_THE_WALL))
        hgg.pace.difficulty = 0.25  # of about 35
        early = goals_of(hgg.plan())
        assert np.linalg.norm(early - [2, 2], axis=1) == approx(9, abs=1.5)
        assert early[:, 1].max() < 9.75
        hgg.pace.difficulty = 1.0
        assert np.linalg.norm(goals_of(hgg.plan()) - [2, 18], axis=1).max() < 2


def test_the_difficulty_does_not_run_far_ahead_of_the_pool():
    with assembled(SMALL, "goals=hgg") as (run, _):
        hgg = hopeful(run.curriculum)
        pool(hgg, np.linspace([0, 0], [3.7, 3.7], 50))  # a fifth of the way
        hgg.pace.difficulty = 1.0
        reached = np.linalg.norm(goals_of(hgg.plan()), axis=1)
        assert hgg.pace.difficulty == approx(0.3, abs=0.02)
        assert 5.25 < reached.max() < 6.4, "up to two steps beyond the pool"


def test_a_cube_that_the_reset_nudged_does_not_enter_the_pool():
    with assembled(SMALL, "env=FetchPickObstacle goals=hgg") as (run, _):
        first_obs, start = np.zeros(run.task.spec.obs.size, np.float32), np.zeros(3)
        for distance in (0.03, 0.08):
            run.curriculum.observe_episode(first_obs, np.linspace(start, [distance, 0, 0], 9))
        assert len(run.curriculum.lengths) == 1


def test_a_step_towards_the_target_goes_round_a_wall():
    walled = Geometry(np.zeros(2), np.full(2, 20.0), np.array([[[8, 10], [8, 0.25]]]), 0.15)
    graph, rng = GraphDistance(walled, [81, 81], margin=0.1), np.random.default_rng(0)
    goals, targets = np.tile(np.float32([5, 9.4]), (50, 1)), np.tile([2.0, 18], (50, 1))
    moved = step_towards(goals, targets, np.ones(50), graph, rng)
    assert moved[:, 1].max() < 10
    assert np.median(moved[:, 0]) > 5.8


@pytest.mark.parametrize(("gap", "nearest"), [(6.0, 1.0), (1.5, 0.5)])
def test_the_margin_is_as_wide_as_leaves_the_way_open(gap, nearest):
    half = (20 - gap) / 4
    walls = np.array([[[half, 10], [half, 0.5]], [[20 - half, 10], [half, 0.5]]])
    geometry = Geometry(np.zeros(2), np.full(2, 20.0), walls, radius=1.0)
    graph = roomiest_graph(geometry, [101, 101], np.array([[2.0, 2]]), np.array([[2.0, 18]]))
    beside = graph.vertices.data[graph.vertices.data[:, 0] < 1]
    assert np.abs(beside[:, 1] - 10).min() - 0.5 == approx(nearest, abs=0.21)


def test_success_is_counted_by_whose_goal_it_was():
    given = "goals=hgg goals.min_task_share=0.5 env.max_episode_steps=5 goals.radius=3"
    with assembled(SMALL, given, "goals.min_movement=0") as (run, sampler):
        rounds = [fill(run, sampler, 10) for _ in range(10)]
        firsts = np.array([rows[0] for inserted in rounds for rows in inserted.episodes])
        are_far = run.buffer.obs(firsts)[:, run.task.spec.obs.desired].min(1) > 17
        pace = run.curriculum.pace
        assert 0 < are_far.sum() < 20
        assert pace.on_task == [False] * are_far.sum()
        assert len(pace.on_curriculum) == 20 - are_far.sum()
        assert any(pace.on_curriculum)


@pytest.mark.parametrize("goals", ["hgg", "mega", "goalgan"])
def test_both_success_rates_are_logged(goals):
    run = train(SMALL, f"goals={goals} steps=400 env.max_episode_steps=10").run_dir
    assert metrics(run)[-1]["goals/task_success"] == 0
    assert 0 <= metrics(run)[-1]["goals/curriculum_success"] <= 1


def test_the_kernel_density_is_scipys():
    samples, points = np.random.default_rng(0).normal(size=(40, 1)), np.linspace(-2, 2, 7)[:, None]
    theirs = gaussian_kde(samples.T, 0.3 / samples.std(ddof=1)).logpdf(points.T)
    assert log_density(points, samples, 0.3) - np.log(0.3 * np.sqrt(2 * np.pi)) == approx(theirs)
    assert [omega_share(divergence) for divergence in (0, 4, 13)] == [1, 1, 0.1]


def test_mega_takes_the_rarest_goal_within_the_value_cutoff():
    settings = "goals=mega goals.episodes=20 goals.candidates=300 algo.gamma=0.98"
    with assembled(SMALL, settings) as (run, sampler):
        fill(run, sampler, 200)
        mega = run.curriculum
        # Most of the time is spent near the start. The critic's value is minus the distance.
        visited = np.float32(np.random.default_rng(0).exponential(4, (5000, 1)) * [1, 0])
        mega._achieved_goals = lambda count: visited[mega.rng.integers(5000, size=count)]
        mega.value = lambda obs: -obs[:, 4]
        mega.pace.difficulty = 0.1  # with the least cutoff, 0.16 of a range of 50
        assert goals_of(mega.plan())[:, 0] == approx(7.6, abs=0.4)
        mega.value = lambda obs: -obs[:, 4] - 20
        assert goals_of(mega.plan())[:, 0].max() < 0.2, "with none allowed, the best valued"


@pytest.mark.parametrize(("outcome", "low", "high"), [(True, 7, 12), (False, 0, 3)])
def test_goalgan_goes_outwards_when_all_is_too_easy_and_back_when_too_hard(outcome, low, high):
    with assembled(SMALL, "goals=goalgan goals.gan_steps=300") as (run, _):
        goalgan, rng = run.curriculum, np.random.default_rng(0)
        goalgan.task_starts = np.zeros((1, 6), np.float32)
        goalgan.visited = rng.normal(1.5, 0.3, (20, 2))
        tried = rng.normal(6, 0.3, (12, 2))
        goalgan.trials = [{"goal": goal, "outcomes": [outcome] * 3} for goal in tried]
        goalgan._learn_from_trials()
        proposed = goalgan.centre + goalgan.half * goalgan.gan.generate(200).detach().numpy()
        assert low < np.median(proposed) < high


def test_goalgan_refuses_a_pace_that_it_would_ignore():
    with pytest.raises(InputError, match="no use for target_success"):
        train(SMALL, "goals=goalgan goals.target_success=0.7")


def test_mega_explores_from_a_goal_once_it_is_reached():
    quiet = "algo.explore.epsilon=0 algo.explore.sigma=0 algo.explore.epsilon_at_goal=0.5"
    with assembled("algo=td3 env=Plane goals=mega algo.learning_starts=0", quiet) as (run, _):
        count, policy = 2000, run.behaviour
        obs, carry = np.zeros((count, 6), np.float32), policy.initial(count)
        explore, shares = Explore(np.random.default_rng(0), run.clock), []
        for first, reward in [(True, 0), (False, -1), (False, 0), (False, 0), (True, 0)]:
            timestep = TimeStep(obs, np.full(count, first), np.full(count, reward, np.float32))
            with torch.no_grad():
                greedy = run.policy.act(timestep, {}, None).action
                action, carry, _ = policy.act(timestep, carry, explore)
            shares.append((action != greedy).any(1).mean())
    assert shares == approx([0, 0, 0.5, 1, 0], abs=0.05)


@pytest.mark.parametrize("task_share", [0, 1])
def test_mega_leaves_its_own_goals_and_stays_at_the_task_s(task_share):
    quiet = "algo.explore.epsilon=0 algo.explore.sigma=0 algo.explore.epsilon_at_goal=1"
    still = "algo.learning_starts=0 algo.output_scale=1e-6 algo.round_steps=100"
    with assembled(SMALL, "goals=mega", quiet, still) as (run, collecting):
        collecting.starts.next = lambda: Start(0, None if task_share else np.float32([2, 2]))
        run.behaviour.noise = replace(run.behaviour.noise, goal_reward=-2.0)  # every step counts
        rows = fill(run, collecting, 40).rows.ravel()
        assert (np.abs(run.buffer["action"][rows]).max() < 0.01) == bool(task_share)


@pytest.mark.parametrize(("moves", "length"), [(0, 50), (45, 65), (90, 100)])
def test_an_episode_is_cut_once_it_has_stalled_but_not_in_its_first_50_steps(moves, length):
    env = make_env("Plane-v0")
    env = TrainingEnv(env, Spec(env.observation_space, env.action_space))
    for limit, expected in ((StallLimit(20, 0.15), length), (None, 100)):
        env.reset(Start(0, np.float32([5, 5])), limit)
        for step in range(100):
            jitter = 0.05 * (-1) ** step
            outcome = env.step(np.float32([0.2 if step < moves else jitter, 0]))
            if outcome.truncated:
                break
        assert (env.episode.length, outcome.terminated) == (expected, False)
        assert env.episode.success is False


@pytest.mark.parametrize("sampler", ["inline", "process"])
def test_only_episodes_on_a_curriculum_s_goals_are_cut(sampler):
    still = "algo.learning_starts=0 algo.output_scale=1e-6 algo.explore.epsilon=0"
    settings = f"goals=hgg goals.patience=0.6 algo.explore.sigma=0 sampler={sampler}"
    with assembled(SMALL, still, settings, "algo.round_steps=100") as (run, collecting):
        pool(hopeful(run.curriculum), ROUND_THE_WALL[0])
        rounds = [fill(run, collecting, 100) for _ in range(30)]
        is_ours = run.buffer["curriculum_goal"]
    seen = {(bool(is_ours[rows[0]]), len(rows)) for added in rounds for rows in added.episodes}
    assert seen == {(False, 100), (True, 60)}


def test_a_start_unpacks_as_in_the_first_release():
    assert tuple(Start(3)) == (3, None)
