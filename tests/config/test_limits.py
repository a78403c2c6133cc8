import subprocess
import sys
from fnmatch import fnmatchcase

import pytest
from schema_walk import every_setting
from support import ROOT

from rl_train.config.limits import LIMITS, PRODUCTS, excesses, limit_of

# Whole numbers that cost nothing more as they grow.
NEED_NO_LIMIT = {
    "intervals and delays": "*every algo.learning_starts algo.critic_warmup algo.limit_changes_at "
    "algo.explore.hold algo.policy_delay model.patience objects.max_fade_steps objects.lasso_steps",
    "caps on something finite": "env.max_episode_steps eval.keep_policies checkpoint.keep "
    "*.demos.max_episodes algo.rounds algo.goal_dimensions algo.dropped",
    "indices": "env.knowledge.*",
    "checked against the machine's memory": "replay.capacity",
    "a sweep's, not one run's": "launcher.* search.*",
}
TOO_MUCH = [
    "eval.episodes=1e9",
    "env.num_envs=1e6",
    "algo.hidden=[100000,100000]",
    "algo.hidden=[16000,16000,16000]",
    "algo.actor.hidden=[16000,16000,16000]",
    "algo.critic.hidden=[8000,8000] algo.critics=10",
    "algo.batch_size=1e6 algo.actor.hidden=[4096,4096]",
    "algo=pets planner.horizon=5000 planner.candidates=5000",
    "algo.batch_size=1e9",
    "algo.batch_size=1e6 algo.hidden=[4096,4096]",
    "algo.n_step=1e8",
    "algo.n_step=5000 algo.batch_size=100000",
    "goals.episodes=100000 goals.pool=100000 goals=hgg",
]


def matches(key, patterns):
    return any(fnmatchcase(key, pattern) for pattern in " ".join(patterns).split())


def test_every_count_has_a_limit_or_a_reason_to_have_none():
    counts = {
        setting.key
        for setting in every_setting()
        if (int in setting.types or "_per_" in setting.key) and not setting.has_own_bound
    }
    assert len(counts) > 80
    unbounded = {key for key in counts if limit_of(key) is None} - {"algo.entropy_per_dimension"}
    assert [key for key in unbounded if not matches(key, NEED_NO_LIMIT.values())] == []


def test_every_limit_names_real_settings_and_is_documented():
    keys = {setting.key for setting in every_setting()}
    page = (ROOT / "docs/configuration.md").read_text().splitlines()
    for limit, patterns in LIMITS.items():
        [row] = [line for line in page if line.startswith(f"| {limit:,} | `")]
        for pattern in patterns.split():
            assert any(fnmatchcase(key, pattern) for key in keys), pattern
            assert f"`{pattern}`" in row
    for product in PRODUCTS:
        assert set(product.factors.split()) <= keys
        assert any(f"| {product.limit:,} |" in r and product.counts in r.lower() for r in page)


def test_a_limit_is_inclusive_and_a_product_is_counted():
    assert not list(excesses({"eval.episodes": 100_000, "env.kwargs.width": 10**9}))
    assert [key for key, _ in excesses({"eval.episodes": 100_001})] == ["eval.episodes"]
    [(_, message)] = excesses({"algo.hidden": [10_000, 10_000], "algo.critics": 10})
    assert "algo.critics=10: that is 1,000,100,000 weights" in message
    assert "2,000 entries" in next(excesses({"algo.hidden": [1] * 2000}))[1]


def test_a_networks_own_widths_count_in_place_of_the_shared_ones():
    wide = {"algo.hidden": [10_000, 10_000], "algo.critics": 10}
    assert not list(excesses({**wide, "algo.critic.hidden": [256]}))
    [(key, _)] = excesses({"algo.hidden": [16_000] * 3, "algo.critic.hidden": [256]})
    assert key == "algo.hidden"  # the actor still has them


def test_large_published_settings_are_within_the_limits():
    large = {"steps": 10**10, "env.num_envs": 8192, "algo.batch_size": 32_768, "algo.critics": 10}
    assert not list(excesses({**large, "algo.hidden": [1024] * 4, "algo.n_step": 20}))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_too_much_is_refused_by_name_under_a_cap_on_memory_and_cpu_time():
    program = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from rl_train.cli.train import main
assert {main(case.split()) for case in sys.argv[1:]} == {2}
assert "torch" not in sys.modules
"""
    ran = subprocess.run([sys.executable, "-c", program, *TOO_MUCH], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    for case, line in zip(TOO_MUCH, ran.stderr.splitlines(), strict=True):
        assert "limit" in line
        assert all(item.partition("=")[0] in line for item in case.split() if "." in item)
