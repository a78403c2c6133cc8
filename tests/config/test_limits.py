import subprocess
import sys
from fnmatch import fnmatchcase

import pytest
from schema_walk import every_setting
from support import ROOT

from rl_train import InputError
from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import PART_GROUPS
from rl_train.config.compose import Composer
from rl_train.config.sources import settings_class
from rl_train.core.limits import products_of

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


def refusal(given):
    try:
        Composer().compose(given.split()).config()
    except InputError as error:
        return str(error)
    return None


def test_every_count_has_a_limit_or_a_reason_to_have_none():
    counts = [
        setting
        for setting in every_setting()
        if (int in setting.types or "_per_" in setting.key) and not setting.has_own_bound
    ]
    assert len(counts) > 80
    unbounded = {one.key for one in counts if one.limit is None} - {"algo.entropy_per_dimension"}
    assert [key for key in unbounded if not matches(key, NEED_NO_LIMIT.values())] == []


def test_every_product_names_real_settings_and_is_documented():
    keys, catalogue = {setting.key for setting in every_setting()}, Catalogue()
    page = (ROOT / "docs/settings.md").read_text().splitlines()
    schemas = {catalogue.schema(g, name) for g in PART_GROUPS for name in catalogue.options(g)}
    products = {product for schema in schemas for product in products_of(settings_class(schema))}
    assert len(products) > 20
    for product in products:
        assert set(product.factors.split()) <= keys
        assert any(f"| {product.limit:,} |" in r and product.counts in r.lower() for r in page)


def test_a_limit_is_inclusive_and_a_product_is_counted():
    assert refusal("eval.episodes=100000 +env.kwargs.width=1000000000") is None
    assert "eval.episodes=100001 is over the limit" in refusal("eval.episodes=100001")
    assert "batch_size=1000001 is over" in refusal("algo=ppo algo.batch_size=1000001")
    wide = refusal("algo.hidden=[10000,10000] algo.critics=10")
    assert "algo.critics=10: that is 1,000,100,000 weights" in wide
    assert "1,100 entries" in refusal(f"algo.hidden=[{','.join('1' * 1100)}]")


def test_a_networks_own_widths_count_in_place_of_the_shared_ones():
    own = "algo.critics=10 algo.critic.hidden=[256]"
    assert refusal(f"algo.hidden=[10000,10000] {own}") is None
    assert "algo.hidden=" in refusal(f"algo.hidden=[16000,16000,16000] {own}")  # the actor's


def test_large_published_settings_are_within_the_limits():
    large = "steps=1e10 env.num_envs=8192 algo.batch_size=32768 algo.critics=10 algo.n_step=20"
    assert refusal(f"{large} algo.hidden=[1024,1024,1024,1024]") is None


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
