"""The rules, on made-up evidence."""

import numpy as np
import pytest
from gymnasium import spaces

from rl_train.core.protocols import Episode
from rl_train.core.spec import Observations
from rl_train.findings.diagnosis import diagnose
from rl_train.findings.evidence import READINGS, Baseline, Evidence, Goals, Learning
from rl_train.findings.tallies import Experience, Reach, Table


def experience(returns):
    seen = Experience()
    for value in returns:
        steps = {"reward": np.linspace(0, 2, 100), "terminated": np.zeros(100, bool)}
        seen.add(steps, [Episode(value, 100, None, None)])
    return seen


def result(mean, std=10.0, episodes=10):
    return {"return_mean": mean, "return_std": std, "episodes": episodes, "success_rate": None}


def found(returns, idle, evaluation, best=None, values=(), has_ended=True):
    readings, seen = Table(READINGS, 128), experience(returns)
    for value in values:
        readings.add(0, 1, value, *[None] * 4)
    ending = {"is_complete": True, "resume": "GO ON"} if has_ended else {}
    scores = {"evaluation": evaluation, "best": best or evaluation}
    run = Learning(readings, seen.steps, 1, value_range=(0, 200), **scores, **ending)
    findings = diagnose(Evidence(seen, 100, None, Baseline(experience(idle).episodes), run))
    return {one["code"]: one["message"] for one in findings}


NOISE = np.random.default_rng(0).normal(0, 10, 100)
FLAT, RISING = 130 + NOISE, np.linspace(128, 216, 100) + NOISE
LEARNED = np.minimum(np.linspace(0, 2000, 100), 900) + NOISE
NOW_AND_THEN = np.resize([0.0, 1000, 0], 100)


@pytest.mark.parametrize(
    ("returns", "idle", "evaluation", "best", "codes"),
    [
        (FLAT, FLAT[:10] + 5, result(132), None, ["no_better_than_idle"]),
        (LEARNED, [1000, 1001, 999], result(900), None, ["no_better_than_idle"]),
        (LEARNED, FLAT[:10], result(900), None, []),
        (RISING, FLAT[:10] + 20, result(140, 40), result(166, 40), ["still_improving"]),
        (NOW_AND_THEN, [0, 0, 0], result(0, 0, episodes=1), None, []),
        (np.r_[np.zeros(20), NOW_AND_THEN], [1000, *[0] * 5], result(200, 400), None, []),
        (
            np.r_[NOW_AND_THEN[:21], np.resize([0, 1000, 1000], 79)],
            [0, 1000],
            result(0, 0, 1),
            None,
            [],
        ),
        (LEARNED, FLAT[:10], result(300), result(900), ["fell_from_best"]),
        (LEARNED, FLAT[:10], result(700), result(900), []),
        (LEARNED, FLAT[:10], result(300, 450), result(900, 300), []),
    ],
)
def test_how_a_run_ended(returns, idle, evaluation, best, codes):
    assert list(found(returns, idle, evaluation, best)) == codes
    assert not found(returns, idle, evaluation, best, has_ended=False)


def test_values_must_stay_far_outside_what_the_rewards_allow():
    def with_values(*values):
        return found(LEARNED, FLAT, result(900), values=values)

    assert "-90000.0" in with_values(5, -3e3, -2e4, -9e4)["values_diverged"]
    assert not with_values(5, 5, 9e4, 9e4)
    assert not with_values(500, 500, 500)


@pytest.mark.parametrize(
    ("goal", "widens", "codes"),
    [(12.0, False, ["goals_out_of_reach"]), (12.0, True, []), (5.0, False, [])],
)
def test_far_goals_are_out_of_reach_only_once_progress_has_stopped(goal, widens, codes):
    point, rng = spaces.Box(-np.inf, np.inf, (1,)), np.random.default_rng(0)
    obs = Observations(spaces.Dict(achieved_goal=point, desired_goal=point))
    seen, readings = Experience(Reach(obs, np.array([[goal]]))), Table(READINGS, 128)
    for episode in range(40):
        path = rng.uniform(0, 1 + episode * widens / 10, 51)
        rows = np.stack([path, np.full(51, goal)], -1).astype(np.float32)
        steps = {"obs": rows[:-1], "next_obs": rows[1:], "reward": -np.ones(50)}
        seen.add(steps | {"terminated": np.zeros(50, bool)}, [Episode(-50, 50, False, None)])
        readings.add(seen.steps, 1, None, None, None, seen.reach.gap, seen.reach.sides[0])
    evidence = Evidence(seen, 50, Goals(0.3, 0, -1), run=Learning(readings, 10 * seen.steps, 1))
    assert [one["code"] for one in diagnose(evidence)] == codes


def test_a_table_keeps_evenly_spaced_rows():
    table = Table(["n"], limit=8)
    for n in range(100):
        table.add(n)
    assert table["n"].tolist() == list(range(0, 100, 16))
