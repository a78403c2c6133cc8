"""The probes reach into a run's parts, so a change to those must not go unnoticed."""

import math

import pytest
from support import ROOT, SMALL, train

PPO = f"{SMALL} algo=ppo env.num_envs=2 algo.rollout=32 algo.epochs=1"
RANDOM = "algo=random algo.batch_size=8 algo.updates_per_step=0.02"
QUADRUPED = f"{PPO} env=Quadruped env.max_episode_steps=10"
# probe: (run, the range that its figure must lie in)
CASES = {
    "training_cost": (f"{PPO} env=Budget log.every=50", 0, 50),
    "position_r2": (f"{RANDOM} env=PixelPoint represent=vae", -math.inf, 1),
    "last_reward_r2": (f"{RANDOM} env=Pendulum represent=predictive", -math.inf, 0.1),
    "view_gap": (f"{PPO} env=Catch represent=similarity", -1e-6, 0.1),
    "bridge_share": ("algo=random env=Ford", 0, 0.5),
    "velocity_error": (QUADRUPED, 0.1, 0.9),
    "worst_velocity_error": (QUADRUPED, 0.1, 0.9),
    "exported_return_gap": (QUADRUPED, 0, 1e-3),
    "tracking_reward": (f"{PPO} env=stateful_envs:Levels-v0 env.log_info=[reward*]", 0.25, 0.25),
}


@pytest.fixture(autouse=True)
def _scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")


def test_every_probe_of_the_checks_has_a_case():
    from check_table import load_checks

    assert {probe for check in load_checks().values() for probe in check.probes} == set(CASES)


@pytest.mark.sampled(0, always=CASES.keys() - {"exported_return_gap"})
@pytest.mark.parametrize("name", CASES)
def test_a_probe_measures_a_short_run(name, monkeypatch, tmp_path):
    import probes

    monkeypatch.setattr(probes, "PROBED_FRAMES", 600)
    monkeypatch.setattr(probes, "FRESH_STEPS", 200)
    monkeypatch.setattr(probes, "FRESH_EPISODES", 3)
    settings, low, high = CASES[name]
    train(settings, "steps=200", folder=tmp_path / "run")
    assert low <= getattr(probes, name)(tmp_path / "run") <= high
