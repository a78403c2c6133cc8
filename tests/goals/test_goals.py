import networkx as nx
import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL_OFF_POLICY, assembled, fill, metrics, train
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rl_train import InputError
from rl_train.goals.config import GoalGanConfig
from rl_train.goals.distances import Route
from rl_train.goals.geometry import Geometry
from rl_train.goals.goalgan import Gan, discriminator_loss
from rl_train.goals.graph import GraphDistance
from rl_train.goals.matching import choose_points, match, value_penalty
from rl_train.replay.loader import Stage

HGG = f"algo=hgg {SMALL_OFF_POLICY} env=Plane env.num_envs=1 goals.episodes=4 goals.paced=false"
WALLED = Geometry(np.zeros(2), np.full(2, 20.0), np.array([[[8, 10], [8, 0.25]]]), 0.15)


def pool(hgg, *paths):
    for path in paths:
        hgg.add_to_pool(np.float32([*path[0], *path[0], 0, 0]), np.float32(path))


@pytest.mark.parametrize("seed", range(20))
def test_matching_costs_the_same_as_a_min_cost_flow(seed):
    rng = np.random.default_rng(seed)
    trajectories, goals = rng.integers(1, 9, 2)
    entries = int(rng.integers(max(trajectories, goals), 13))
    cost = rng.integers(0, 100, (trajectories, goals))

    network = nx.DiGraph()
    for i in range(trajectories):
        network.add_edge("source", ("trajectory", i), capacity=len(range(i, entries, trajectories)))
        for j in range(goals):
            network.add_edge(("trajectory", i), ("goal", j), capacity=1, weight=int(cost[i, j]))
            network.add_edge(("goal", j), "sink", capacity=1)
    cheapest = nx.cost_of_flow(network, nx.max_flow_min_cost(network, "source", "sink"))
    assert cost[match(cost, entries), range(goals)].sum() == cheapest


def test_goals_do_not_collapse_onto_the_one_best_trajectory():
    point_cost = np.array([[5.0, 5], [1, 2], [9, 3], [8, 9]])
    assert choose_points(point_cost, np.array([2, 2]), np.zeros((2, 2)), 2).tolist() == [1, 2]


def test_the_value_penalty_spans_the_tasks_own_range():
    values = np.array([-80.0, -25, 3])
    assert value_penalty(values, (-50, 0), 0.2).tolist() == approx([0.2, 0.1, 0])
    assert value_penalty(values, (0, 10), 1).tolist() == approx([1, 1, 0.7])
    assert value_penalty(values, None, 83).tolist() == approx([83, 28, 0])


def test_hgg_picks_the_nearest_point_that_the_critic_believes_in():
    with assembled(HGG, "goals.lipschitz=5") as (run, _):
        hgg = run.curriculum
        assert hgg.next_start().goal is None  # an empty pool
        pool(hgg, [(0, 0), (5, 5), (6, 6)])  # fewer trajectories than goals
        hgg.value = lambda obs: np.zeros(len(obs))
        assert [start.goal.tolist() for start in hgg.plan()] == [[6, 6]] * 4
        hgg.value = lambda obs: np.where((obs[:, 0] == 0) & (obs[:, 4] > 5.5), -50.0, 0.0)
        assert [start.goal.tolist() for start in hgg.plan()] == [[5, 5]] * 4
        assert hgg.diameter == approx(18.5 * 2**0.5, abs=0.1)


def test_the_pool_keeps_the_newest_trajectories_that_moved():
    with assembled(HGG, "goals.pool=3 env.max_episode_steps=4 goals.min_movement=1") as (
        run,
        sampler,
    ):
        paths = [run.buffer.achieved_path(rows) for rows in fill(run, sampler, 80).episodes]
        far = [path for path in paths if np.linalg.norm(path[-1]) > 1]
        assert 3 < len(far) < len(paths)
        assert run.curriculum.points.tolist() == np.concatenate(far[-3:]).tolist()


def test_graph_hgg_prefers_the_way_round_and_hands_over_on_target():
    published = "env=PlaneWall goals=graph_hgg goals.episodes=30 goals.hand_over=0.3"
    with assembled(HGG, published, "goals.pool=1000") as (run, _):
        hgg = run.curriculum
        hgg.value = lambda obs: np.zeros(len(obs))
        pool(hgg, [(2, 2), (2, 9.5), (17, 9)])
        assert hgg.plan()[0].goal.tolist() == [17, 9]
        pool(hgg, [(2, 2), (2, 18)])
        hgg.waiting = []
        assert (hgg.next_start(), hgg.handed_over, hgg.remaining_gap()) == (None, True, None)


@pytest.mark.parametrize(
    "settings",
    ["goals.field_high=[20,12]", "goals.obstacles=[{centre:[18,10],half_size:[3,1]}]"],
    ids=["outside the field", "walled off"],
)
def test_goals_that_cannot_be_reached_poison_nothing(settings):
    short = "steps=200 env.max_episode_steps=10 replay=curriculum"
    run = train(HGG, "env=PlaneWall goals=graph_hgg", short, settings).run_dir
    assert np.isfinite(list(metrics(run)[-1].values())).all()
    with assembled(HGG, "env=PlaneWall goals=graph_hgg", settings) as (parts, _):
        assert 16 < parts.curriculum._estimate_diameter() < 17


def test_graph_distances_go_around_obstacles():
    graph = GraphDistance(WALLED, [81, 81], margin=0.02)
    points = np.array([[2.0, 2], [2, 9.7], [2.05, 18], [20, 18], [25, 5]])
    goal = np.array([[2.0, 18]])
    around = [2 * np.hypot(14, 7.75) + 0.5, 14 + 0.5 + np.hypot(14, 7.75), 0.05, 18]
    exact = graph.table(points, goal)[:, 0]
    assert exact[:4] == approx(around, rel=0.11)  # a grid's paths turn only by 45 degrees
    assert exact[4] == np.inf
    assert graph.pairs(points, goal.repeat(5, 0)) == approx(exact, abs=0.1)


def test_going_into_an_obstacles_margin_does_not_shorten_the_way():
    graph = GraphDistance(WALLED, [81, 81], margin=1.0)
    edge_then_inside, goal = np.array([[2, 8.5], [2, 9.0]]), np.array([[2.0, 18]])
    for way in (graph.table(edge_then_inside, goal)[:, 0], graph.pairs(edge_then_inside, goal)):
        assert way[1] - way[0] == approx(0.5 - np.hypot(0.25, 0.25) / 2)


def test_a_graph_with_most_vertices_at_zero_is_built_while_denormals_are_flushed():
    field = Geometry(np.zeros(2), np.array([10.0, 1]), np.array([[[12, 0.75], [6, 0.25]]]), 0.1)
    with assembled(HGG):
        assert torch.tensor(1e-39).item() == 0
        graph = GraphDistance(field, [2, 41], margin=0)
    assert graph.table(np.zeros((1, 2)), np.array([[0.0, 1]])) == approx(1)


def test_a_coarse_grid_is_refused_with_the_spacing_needed():
    with pytest.raises(InputError, match=r"under \[16\.0, 0\.5\].*\[3, 42\]"):
        GraphDistance(WALLED, [41, 41], margin=0.02)


def test_route_distance():
    route = Route([[0, 0], [4, 0], [4, 2], [0, 2]], 2)
    points, goals = (
        np.array([[1.0, -1], [1, -1], [3, 0.5]]),
        np.array([[0.0, 2], [1, -1], [1, 0.5]]),
    )
    assert route.pairs(points, goals).tolist() == [1 + 3 + 2 + 4, 0, 2]
    assert route.table(points, goals).diagonal().tolist() == [10, 0, 2]


@pytest.mark.parametrize(
    ("env", "start", "goal", "length"),
    [
        ("PointMaze", (-1, 1), (-1, -1), 2 * np.hypot(1.5, 0.5) + 1),
        ("AntMaze", (-4, 4), (-4, -4), 4 * (2 * np.hypot(1.5, 0.5) + 1)),
        (
            "FetchPickObstacle",
            (1.3, 0.95, 0.425),
            (1.3, 0.55, 0.4),
            np.hypot(0.14, 0.175) + 0.12 + np.hypot(0.14, 0.2),
        ),
    ],
)
def test_obstacles_are_read_from_the_tasks_model(env, start, goal, length):
    with assembled(HGG, f"env={env} goals=graph_hgg goals.margin=0.02") as (run, _):
        assert run.curriculum.distance.pairs(np.array([start]), np.array([goal])) == approx(
            [length], rel=0.15
        )


def test_pose_goals_use_the_tasks_own_distance():
    with assembled(HGG, "env=HandManipulateBlock") as (run, _):
        upright, turned = [0, 0, 0, 1, 0, 0, 0], [0.03, 0, 0, np.cos(0.25), np.sin(0.25), 0, 0]
        distance = run.curriculum.distance.table(np.array([turned]), np.array([upright]))
        assert distance[0] == approx([0.03 + 0.5 * 0.01 / 0.1])


@pytest.mark.parametrize("env", ["odd_envs:Line-v0", "odd_envs:LineWithHook-v0", "FetchReach"])
def test_episodes_pursue_the_chosen_goal_from_their_first_observation(env):
    with assembled(HGG, f"env={env} env.max_episode_steps=5") as (run, sampler):
        fill(run, sampler, 20)
        batch = run.buffer.gather(fill(run, sampler, 20).rows.ravel())
        chosen = run.curriculum.history[-1].repeat(5, axis=0)
        for name in ("obs", "next_obs"):
            assert batch[name][:, run.task.spec.obs.desired].tolist() == chosen.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "env=odd_envs:LineWithFixedGoal-v0",
            "goals=hgg needs a task whose goal can be set.*set_goal",
        ),
        ("env=HandReach goals=graph_hgg", "at most 3 numbers"),
        ("goals.field_low=[0]", "2 numbers"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        train(HGG, settings)


def test_batches_lie_nearer_their_goals_as_the_trade_off_rises():
    wide = "replay=curriculum replay.width=1.5 replay.share=0 algo.learning_starts=2000"
    with assembled(HGG, wide) as (run, sampler):
        fill(run, sampler, 1000)
        choice, means = dict(run.trainers["algo"].loader.transforms)[Stage.FILTER], []
        for weight in (0.0, 0.2, 1000.0):
            choice.trade_off = lambda weight=weight: weight
            obs = torch.cat([batch["obs"] for batch in run.trainers["algo"].loader.batches(150)])
            means.append(float((obs[:, 2:4] - obs[:, 4:]).norm(dim=-1).mean()))
        assert len(obs) == 150 * 16
        assert means[0] > 1.05 * means[1] > 1.05**2 * means[2]

        del choice.trade_off
        run.curriculum.gap = 4.5
        assert choice.trade_off() == approx(1000 * np.exp(-2))


def test_a_batch_is_chosen_when_most_goals_lie_on_an_edge():
    huddled, spread = np.zeros((2, 40, 6), np.float32)
    huddled[-1, 2], spread[-1, 2] = 1, 5
    batch = {"row": np.arange(80)[None], "obs": np.concatenate([huddled, spread])[None]}
    with assembled(HGG, "replay=curriculum replay.candidates=2 algo.batch_size=40") as (run, _):
        chosen = dict(run.trainers["algo"].loader.transforms)[Stage.FILTER](batch)
    assert chosen["row"].tolist() == [list(range(40, 80))]


def test_the_gan_learns_to_propose_the_goals_labelled_good():
    assert discriminator_loss(torch.tensor([0.0, 1]), torch.tensor([1.0, 0]), torch.ones(1)) == 6.5
    torch.manual_seed(0)
    goals = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    gan = Gan(2, GoalGanConfig(gan_steps=300))
    gan.fit(goals, np.linalg.norm(goals - [0.6, -0.5], axis=-1) < 0.3)
    assert (gan.generate(200) - torch.tensor([0.6, -0.5])).norm(dim=-1).median() < 0.35


def test_tensorboard_gets_the_picture_and_the_distance():
    run = train(HGG, "steps=100 env.max_episode_steps=10").run_dir
    assert EventAccumulator(str(run)).Reload().Tags()["images"] == ["goals/picture"]
    assert 15 < metrics(run)[-1]["goals/distance_to_task"] < 26.2
