"""Which rules an algorithm gets, and that every shipped rule and value can take effect."""

import itertools
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import pytest
from support import train

from rl_train.config.catalogue import CONF, Catalogue, contents, default_choices
from rl_train.config.checked import PART_GROUPS
from rl_train.config.compose import Composer
from rl_train.config.descriptions import described_fields
from rl_train.config.families import FAMILIES, family_of
from rl_train.config.presets import FACTS, Rule, rules
from rl_train.config.sources import settings_class
from rl_train.config.trees import flatten, nested
from rl_train.extend import Count, SACConfig, TD3Config

CATALOGUE = Catalogue()
RECIPES = list(CATALOGUE.options("recipe"))
RULES = [
    pytest.param(recipe, rule, id=f"{recipe}-{rule.path.stem}-{rule.number}")
    for recipe in RECIPES
    for rule in rules(CATALOGUE, recipe)
]
FLAGS = ("features", "vector", "many_envs", "simulator", "warm_start")
OF_TASKS = [fact for fact in FACTS if fact not in ("family", *FLAGS)]
# Between them, they are of every kind that a rule tells apart.
SHIPPED = "Pendulum CartPole Corridor Catch PixelPoint Hopper FetchReach FetchReachDense Plane Ford"
TASKS = [*SHIPPED.split(), "ThreeLinkReacher", "PointMaze_UMazeDense-v3"]
SLOW_TO_MAKE = {  # their actions, whether they have goals, and the classes that implement them
    "ALE/Pong-v5": ("discrete", False, "ale_py.env.AtariEnv"),
    "highway_env:parking-v0": ("bounded", True, "highway_env.envs.parking_env.ParkingEnv"),
    "MiniGrid-Empty-5x5-v0": ("discrete", False, "minigrid.minigrid_env.MiniGridEnv"),
    "Drawn-v0": (
        "discrete",
        False,
        "minigrid.wrappers.RGBImgObsWrapper rl_train.envs.rendered.Rendered",
    ),
    "Camera-v0": ("bounded", False, "own.Task"),
}
NOT_INSTALLED = {"Camera-v0", "Drawn-v0"}


def chain(group, name):
    """The name and content of each file that a shipped option merges."""
    content = contents(CONF / group / f"{name}.yaml")
    base = content["defaults"][0]
    return [*(chain(group, base) if isinstance(base, str) else []), (name, content)]


@cache
def cases(group):
    """For each option, the names by which it meets each condition that depends on it."""
    if group in FLAGS:
        return {value: {group: [value]} for value in (True, False)}
    if group == "env":
        return {name: task_case(name) for name in (*TASKS, *SLOW_TO_MAKE)}
    found = {}
    for name, option in CATALOGUE.options(group).items():
        found[name] = {group: [name]}
        if group == "algo" and option.is_shorthand:
            del found[name]
        elif group == "algo":
            cls = settings_class(CATALOGUE.schema(group, name))
            found[name]["family"] = family_of(name, chain(group, name), cls).names
    return found


def task_case(name):
    if name in SLOW_TO_MAKE:
        actions, goals, classes = SLOW_TO_MAKE[name]
        facts = {"actions": actions, "images": not goals, "small": "MiniGrid" in name}
        facts |= {"goal_task": goals, "short_episodes": False, "dense_reward": goals}
    else:
        composer, classes = Composer(), ""
        facts = composer.choices(composer.loader.request([f"env={name}"]))
    found = {key: [facts.get(key)] for key in OF_TASKS}
    return {**found, "env": [name], "env_class": classes.split()}


GROUPS = [*(group for group in default_choices() if group != "recipe"), *FLAGS]


def accepted(rule, group):
    return [
        name
        for name, facts in cases(group).items()
        if all(rule.accepts(*fact) for fact in facts.items())
    ]


def dead_values(ordered):
    """Each rule and key that never decides a value: in every run that the rule matches, a later
    one overrides it, or an earlier one has set the same."""
    options = [{group: set(accepted(rule, group)) for group in GROUPS} for rule in ordered]
    values = [dict(flatten(nested(rule.values))) for rule in ordered]
    for key in sorted({key for one in values for key in one}):
        setters = frozenset(index for index, one in enumerate(values) if key in one)
        together = {setters}  # each set of them that some run matches
        for group in GROUPS:
            ways = {frozenset(i for i in setters if n in options[i][group]) for n in cases(group)}
            together = {before & way for before in together for way in ways}
        live = set()
        for *earlier, last in map(sorted, filter(None, together)):
            if not earlier or values[earlier[-1]][key] != values[last][key]:
                live.add(last)
        yield from ((ordered[index], key) for index in sorted(setters - live))


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_value_of_every_rule_takes_effect_in_some_run(recipe):
    ordered = list(rules(CATALOGUE, recipe))
    assert all(rule.values for rule in ordered)
    # A rule for all recipes may repeat what one of them says.
    dead = [(rule, key) for rule, key in dead_values(ordered) if is_dead_in_all(rule, key)]
    assert [f"{rule.path.name}: {key} when {rule.when}" for rule, key in dead] == []


def is_dead_in_all(rule, key):
    users = [found for recipe in RECIPES if rule in (found := list(rules(CATALOGUE, recipe)))]
    return all((rule, key) in list(dead_values(ordered)) for ordered in users)


@pytest.mark.parametrize(
    ("conditions", "dead"),
    [
        ([{"env": "FetchReach"}, {"env": "Fetch*"}], [0]),
        ([{"env": "Fetch*"}, {"env": "FetchReach"}], []),
        ([{"family": "cloning"}, {"algo": "bc"}, {"algo": "bco"}], [0]),
        ([{"goals": "hgg"}, {"features": True}, {"features": False}], [0]),
        ([{"env": "Pendulum", "goal_task": True}, {"family": "td4"}], [0, 1]),
        ([{"algo": "her"}], [0]),  # it runs as ddpg
    ],
)
def test_a_dead_value_is_found(conditions, dead):
    made = [Rule(Path(), n, when, {"seed": n}) for n, when in enumerate(conditions)]
    assert [rule.number for rule, _ in dead_values(made)] == dead


def test_a_value_that_only_repeats_an_earlier_one_is_found():
    wide = Rule(Path(), 0, {"env": "Fetch*"}, {"seed": 1})
    narrow = Rule(Path(), 1, {"env": "FetchReach"}, {"seed": 1, "steps": 5})
    assert list(dead_values([wide, narrow])) == [(narrow, "seed")]


@pytest.mark.parametrize("recipe", RECIPES)
def test_rules_name_real_options_and_set_what_each_of_them_has(recipe):
    facts = [one for group in GROUPS for one in cases(group).values()]
    for rule in rules(CATALOGUE, recipe):
        for condition, wanted in rule.when.items():
            names = {str(name) for one in facts for name in one.get(condition, ())}
            for pattern in wanted if isinstance(wanted, list) else [wanted]:
                assert any(fnmatchcase(name, str(pattern)) for name in names), (rule, pattern)
        for group in rule.values.keys() & set(PART_GROUPS):
            for name in accepted(rule, group):
                keys = dict(flatten(nested(rule.values)[group])).keys()
                assert keys <= keys_of(group, name), (rule, name)


@cache
def keys_of(group, name):
    return described_fields(settings_class(CATALOGUE.schema(group, name))).keys()


def test_shipped_rules_test_families_and_repeat_none():
    wider = contents(FAMILIES)
    assert set(itertools.chain(*wider.values())) <= cases("algo").keys()
    for rule in (case.values[1] for case in RULES):
        assert "algo" not in rule.when, rule
        listed = rule.when.get("family")
        if isinstance(listed, list):
            assert not [name for name, members in wider.items() if set(members) <= set(listed)]


def settings(text, config_dir=None):
    return Composer(config_dir).compose(text.split()).config().flat()


@pytest.mark.sampled(3)
@pytest.mark.parametrize(("recipe", "rule"), RULES)
def test_a_rules_values_are_valid(recipe, rule):
    group_of = {"family": "algo", **dict.fromkeys(OF_TASKS, "env")}
    tested = {group_of.get(key, key) for key in rule.when} - {
        "warm_start",
        "many_envs",
        "simulator",
    }
    options = {group: accepted(rule, group) for group in tested}
    if "env" in options:
        options["env"] = [name for name in options["env"] if name not in NOT_INSTALLED]
        if rule.when.get("vector"):
            options["env"] = [name for name in options["env"] if name == "CartPole"]
        if not options["env"]:
            pytest.skip("no task of its kind is installed")
    for end in (0, -1):
        chosen = {group: names[end] for group, names in options.items()}
        typed = [f"{'env.' * (g in FLAGS)}{g}={name}" for g, name in chosen.items()]
        found = settings(" ".join([f"recipe={recipe}", *typed]))
        assert all(found[f"{g}.name"] == name for g, name in chosen.items() if g not in FLAGS)


def test_a_warm_start_on_a_goal_task_learns_more_gently():
    train("algo=td3 env=FetchPush steps=8", folder=Path("source"))
    fresh, warm = (settings(f"algo=td3 env=FetchPush {init}") for init in ("", "init=source"))
    assert (fresh["algo.lr"], fresh["objects.bonus"]) == (2e-3, 0.7)
    assert (warm["algo.lr"], warm["objects.bonus"]) == (3e-4, 0)


@pytest.mark.parametrize("stated", ["", "env.goal_task=true"])
@pytest.mark.parametrize(("limit", "gamma"), [(20, 0.9), (100, 0.975), (5_000, 0.99)])
def test_the_discount_of_an_own_goal_task_follows_its_time_limit(limit, gamma, stated):
    task = f"env=rl_train.tasks:Ford-v0 env.max_episode_steps={limit} {stated}"
    assert settings(f"algo=td3 {task}")["algo.gamma"] == gamma


def test_few_inputs_do_not_narrow_a_goal_tasks_networks_or_an_encoder():
    assert settings("algo=td3 env=PlaneWall")["algo.hidden"] == [128, 128, 128]
    pixels = settings("algo=sac env=PixelPoint")
    assert (pixels["algo.encoder.latent"], pixels["algo.encoder.channels"]) == (50, 16)


# Variants under a new name


class MyTD3(TD3Config):
    extra: Count = 1


class MySAC(SACConfig):
    pass


class Changed(TD3Config):
    n_step: Count = 1  # as its base has it, where the preset has 3
    tau: float = 0.3


class Unrelated(TD3Config):
    family = None


def variant(text, given, **other_files):
    files = {"algo/mine": f"# @package _global_\n{text}", **other_files}
    for name, content in files.items():
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path("own", f"{name}.yaml").write_text(content)
    return settings(f"algo=mine {given}", "own")


def of_class(cls):
    return f"defaults: [/schema@algo: {__name__}.{cls.__name__}]"


def differences(ours, theirs):
    return {key: value for key, value in ours.items() if theirs.get(key, ...) != value}


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("text", "base", "given", "own"),
    [
        (of_class(MyTD3), "td3", "env=FetchPush", {"algo.extra": 1}),
        (of_class(MySAC), "sac", "env=HalfCheetah", {}),
        ("defaults: [td3]", "td3", "env=FetchPush recipe=paper", {}),
        ("defaults: [redq]", "redq", "env=FetchPush", {}),
        ("defaults: [gail]", "gail", "env=Pendulum", {}),
        ("defaults: [pets]", "pets", "env=Pendulum", {}),
        (of_class(Changed), "td3", "env=FetchPush", {"algo.n_step": 1, "algo.tau": 0.3}),
        (
            "defaults: [ddpg, _self_]\nsteps: 9\nalgo: {explore: {sigma: 0.7}}",
            "ddpg",
            "env=FetchPush",
            {"steps": 9, "algo.explore.sigma": 0.7},
        ),
    ],
)
def test_a_variant_gets_its_bases_values_but_for_what_it_changes(text, base, given, own):
    found = differences(variant(text, given), settings(f"algo={base} {given}"))
    assert found == {"algo.name": "mine", **own}


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("ddpg", {"ddpg", "deterministic_policy", "low_utd", "off_policy_actor_critic"}),
        ("redq", {"redq", "off_policy_actor_critic"}),
        ("uvd", {"uvd"}),
        ("vdi", {"vdi"}),
        ("gail", {"gail", "adversarial_imitation"}),
    ],
)
def test_a_shipped_method_of_its_own_does_not_inherit(name, families):
    assert cases("algo")[name]["family"] == families


def test_a_class_may_leave_its_family():
    assert variant(of_class(Unrelated), "env=FetchPush")["algo.gamma"] == 0.99


def test_a_rule_on_a_name_matches_that_name_alone_and_beats_its_file():
    own = "- {when: {algo: [td3]}, set: {seed: 5}}\n- {when: {algo: mine}, set: {steps: 7}}"
    found = variant("defaults: [td3, _self_]\nsteps: 9", "", **{"presets/all/a": own})
    assert (found["seed"], found["steps"]) == (0, 7)
    assert settings("algo=td3", "own")["seed"] == 5
    assert settings("algo=ddpg", "own")["seed"] == 0
