"""Each planted fault gets its finding, and the sound tasks that look like them get none."""

import json
import math
import re

import pytest
from support import ROOT, SMALL, train

from rl_train.cli import check
from rl_train.findings.diagnosis import OF_LEARNING, OF_TASK
from rl_train.training import examination

LIGHT = f"{SMALL} algo.learning_starts=200 algo.round_steps=50 algo.updates_per_step=0.2"
TD3, PPO = f"algo=td3 {LIGHT}", "algo=ppo algo.hidden=[16] env.num_envs=1 algo.rollout=200"
CHECKED = {
    "unpaid": ("Unpaid", "constant_reward"),
    "rounded_away": ("RoundedAway", "constant_reward"),
    "goal_pays_nothing": ("Rover +env.kwargs.sign=0", "constant_reward"),
    "unplugged": ("Unplugged", "actions_have_no_effect"),
    "truncated_action": ("TruncatedAction", "actions_have_no_effect"),
    "two_steps": ("Thermostat env.max_episode_steps=2", "episodes_too_short"),
    "stillborn": ("Stillborn", "episodes_too_short"),
    "generous": ("Generous", "solved_by_idling"),
    "wrong_sign": ("Rover +env.kwargs.sign=-1", "success_pays_less"),
    "lingers": ("Lingers", "success_pays_less"),
    "overheats": ("Overheats", "ending_early_pays"),
    "cliff": ("Cliff", "ending_early_pays"),
    "welded": ("Welded", "object_never_moves"),
    "fenced_out": ("Rover +env.kwargs.shift=2.5", "goals_out_of_reach"),
    "far_object": ("Dribbles +env.kwargs.shift=6", "goals_out_of_reach"),
    "near_object": ("Dribbles +env.kwargs.shift=2", None),
    "millimetres": ("Rover +env.kwargs.unit=1000 +env.kwargs.fence=1e9", "goals_out_of_reach"),
    **{name.lower(): (name, None) for name in ("Thermostat", "Settles", "Hurries", "Rover")},
}
TRAINED = {
    "unpaid": (f"Unpaid {TD3}", "constant_reward"),
    "unplugged": (f"Unplugged {TD3}", "actions_have_no_effect"),
    "overheats": (f"Overheats {TD3}", "ending_early_pays"),
    "welded": (f"Welded {TD3}", "object_never_moves"),
    "fenced_out": (f"Rover +env.kwargs.shift=2.5 {TD3}", "goals_out_of_reach"),
    "taxed": (f"Taxed {TD3}", "no_better_than_idle"),
    "never_starts": (f"Thermostat {TD3} algo.learning_starts=5000", "never_updated"),
    "diverges": (
        f"Thermostat {TD3} algo.lr=100 algo.tau=1",
        "values_diverged",
    ),
    "saturates": (f"Thermostat {TD3} algo.lr=30", "actions_saturated"),
    "collapses": (f"Switch {PPO} algo.lr=3", "entropy_collapsed"),
}


def task(typed):
    return re.sub(r"^(\w+)", r"env=planted_envs:\1-v0", typed)


def codes(found):
    return [finding["code"] for finding in found["findings"]]


@pytest.mark.sampled(0, always=("fenced_out",))
@pytest.mark.parametrize("name", CHECKED)
def test_rl_check_finds(name, capsys, monkeypatch):
    monkeypatch.setattr(examination, "SECONDS", 1e6)  # so that load cannot cut the evidence
    monkeypatch.setattr(examination, "STEPS", 5_000)
    typed, code = CHECKED[name]
    assert check.main([*f"{task(typed)} {TD3} device=cpu device.threads=1".split(), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert codes(found)[:1] == [code] * bool(code)
    assert math.isfinite(found["estimated_seconds"])


@pytest.mark.sampled(0)
@pytest.mark.parametrize("name", TRAINED)
def test_a_short_run_finds(name):
    typed, code = TRAINED[name]
    assert code in codes(train(task(typed), "steps=3000 eval.episodes=10").summary)


def test_the_manual_has_a_row_for_each_finding():
    page = (ROOT / "docs" / "when-it-does-not-learn.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \|", page.partition("## Findings")[2], re.MULTILINE)
    assert rows == [rule.__name__ for rule in (*OF_TASK, *OF_LEARNING)]
