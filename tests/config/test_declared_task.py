"""A run gets the rules and the knowledge of its own task, and keeps its method whole."""

from pathlib import Path

import pytest
from support import TESTS, command, train

from rl_train import InputError
from rl_train.config.catalogue import Catalogue
from rl_train.config.compose import Composer, algo_family
from rl_train.config.explain import explanation
from rl_train.config.presets import matching_rules, rules
from rl_train.config.saved import saved_job
from rl_train.config.trees import flatten, nested

CATALOGUE = Catalogue()
SHIFTED = "env.wrappers=[robot_envs.Shift]"
MIRROR = "{symmetries:[{action:[0]}]}"


def settings(text, **files):
    for name, content in files.items():
        path = Path("own", f"{name.replace('__', '/')}.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# @package _global_\n{content}")
    return Composer("own" if files else None).compose(text.split()).config().flat()


def unnamed(found):
    return {key: value for key, value in found.items() if key not in ("env.name", "env.id")}


@pytest.mark.parametrize(
    ("algo", "name"), [("c51", "CartPoleSwingUp"), ("td3", "FetchTea"), ("sac", "Handover")]
)
def test_a_users_task_file_gives_the_same_run_under_any_name(algo, name):
    task = "defaults: [_base, _self_]\nenv: {id: 'robot_envs:Clock-v0'}"
    named = settings(f"algo={algo} env={name}", **{f"env__{name}": task})
    assert unnamed(named) == unnamed(settings(f"algo={algo} env=Zzz", env__Zzz=task))


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    "name", ["ALE/Mine-v5", "MineNoFrameskip-v4", "MiniGrid-Mine-v0", "FetchMine-v0"]
)
def test_a_users_id_gives_the_same_run_under_any_name(name):
    found = settings(f"algo=ppo env=guarded_envs:{name}")
    assert unnamed(found) == unnamed(settings("algo=ppo env=robot_envs:Clock-v0"))


def test_only_highway_envs_parking_keeps_mismatched_rewards_and_each_keeps_its_limit():
    valet = settings("algo=sac env=guarded_envs:valet-parking-v1")
    assert (valet["env.on_mismatch"], valet["env.max_episode_steps"]) == ("stop", None)
    pytest.importorskip("highway_env")
    real = settings("algo=sac env=highway_env:parking-v0")
    assert (real["env.on_mismatch"], real["env.max_episode_steps"]) == ("keep", None)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("more", ["", "env.goal_task=false"])
def test_an_atari_game_is_known_under_any_name(more):
    pytest.importorskip("ale_py")
    found = settings(f"algo=dqn env=guarded_envs:MyGame-v0 {more}")
    assert (found["env.atari"], found["env.pixels.stack"]) == (True, 4)


@pytest.mark.parametrize(("wrapper", "peak"), [("ImgObsWrapper", 8), ("RGBImgObsWrapper", 255)])
def test_minigrids_pixels_are_codes_until_a_wrapper_draws_them(wrapper, peak):
    pytest.importorskip("minigrid")
    task = f"env=MiniGrid-Empty-5x5-v0 env.wrappers=[minigrid.wrappers.{wrapper}]"
    assert settings(f"algo=ppo {task}")["algo.encoder.peak"] == peak


def test_a_users_rule_may_match_their_own_names():
    task = "defaults: [_base, _self_]\nenv: {id: 'robot_envs:Clock-v0'}"
    rule = "- {when: {env: Clo*}, set: {seed: 9}}"
    assert settings("env=Clock", env__Clock=task, presets__all__a=rule)["seed"] == 9


def test_no_shipped_rule_changes_what_the_task_is():
    own = ("env.id", "env.kwargs", "env.wrappers", "env.max_episode_steps")
    for recipe in CATALOGUE.options("recipe"):
        for rule in rules(CATALOGUE, recipe):
            assert not [key for key, _ in flatten(nested(rule.values)) if key.startswith(own)], rule


# From each method's paper.
DEFINING = {
    "crossq": {"inputs.normalise": True, "critic.norm": "batch_renorm", "tau": 1.0},
    "td3_bc": {"inputs.normalise": True, "alpha": lambda alpha: alpha > 0},
    "redq": {"updates_per_step": lambda ratio: ratio > 1, "critics": lambda count: count > 2},
    "td3": {"critics": 2},
    "ddpg": {"critics": 1},
    "sac": {"critics": 2},
    "rainbow": {"dueling": True, "double": True, "noisy": bool, "n_step": lambda n: n > 1},
    "td7": {"tau": 1.0},
}


@pytest.mark.sampled(2, always=["crossq", "td3_bc"])
@pytest.mark.parametrize("algo", DEFINING)
def test_no_task_or_recipe_undoes_part_of_a_method(algo):
    composer = Composer()
    request = composer.loader.request([f"algo={algo}"])
    choices, family = composer.choices(request), algo_family(request, algo)
    own = {"algo": composer.load([f"algo={algo}"], {}).algo}
    own = {"algo": dict(flatten(own["algo"]))}
    for recipe in CATALOGUE.options("recipe"):
        for task, option in CATALOGUE.options("env").items():
            goals = "goal_task: false" not in option.path.read_text()
            facts = {**choices, "recipe": recipe, "env": task, "goal_task": goals}
            matching = (rule.values for rule in matching_rules(CATALOGUE, facts, family))
            ruled = (pair for values in matching for pair in flatten(values.get("algo", {})))
            found = own["algo"] | dict(ruled)
            for key, wanted in DEFINING[algo].items():
                holds = wanted(found[key]) if callable(wanted) else found[key] == wanted
                assert holds, (recipe, task, key)


def knowledge(found):
    return bool(found["env.knowledge.irrelevant.goal"]), len(found["env.knowledge.symmetries"])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("", (True, 1)),
        ("env.id=FetchReach-v4 env.wrappers=[] env.max_episode_steps=70", (True, 1)),
        (SHIFTED, (False, 0)),
        ("+env.kwargs.reward_type=dense", (False, 0)),
        ("env.id=rl_train.tasks:Ford-v0", (False, 0)),
        (f"{SHIFTED} env.knowledge={MIRROR}", (False, 1)),
        (f"{SHIFTED} env.features=true", (True, 0)),
    ],
)
def test_knowledge_goes_when_the_command_line_changes_the_task(change, expected):
    assert knowledge(settings(f"env=FetchReach {change}")) == expected


CHANGED = "env: {kwargs: {reward_type: dense}}"
DERIVED = "defaults: [FetchReach, _self_]\nenv:\n  kwargs: {reward_type: dense}\n"
DECLARED = f"{DERIVED}  knowledge: {{symmetries: [{{action: [0]}}]}}"


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("typed", "files", "expected"),
    [
        ("env=FetchReach +experiment=a", {"experiment__a": CHANGED}, (False, 0)),
        (
            "env=FetchReach",
            {"presets__all__a": f"- {{when: {{}}, set: {{{CHANGED}}}}}"},
            (False, 0),
        ),
        ("env=Mine", {"env__Mine": "defaults: [FetchReach]"}, (True, 1)),
        ("env=Mine", {"env__Mine": DERIVED}, (False, 0)),
        ("env=Mine", {"env__Mine": DECLARED}, (False, 1)),
        (f"env=Mine {SHIFTED}", {"env__Mine": DECLARED}, (False, 0)),
    ],
)
def test_knowledge_goes_when_a_file_changes_the_task(typed, files, expected):
    assert knowledge(settings(typed, **files)) == expected


def test_a_rerun_keeps_its_knowledge_only_for_the_same_task():
    run = train(f"env=FetchReach {SHIFTED} env.mirrors=true steps=4").run_dir
    assert knowledge(settings(f"rerun={run} seed=1")) == (False, 1)
    assert knowledge(settings(f"rerun={run} env.wrappers=[]")) == (False, 0)


def test_a_run_from_before_masks_were_the_default_does_not_gain_them():
    stored = TESTS / "fixtures/format1/run"
    assert not saved_job(stored).config().env.action_masks
    assert not settings(f"rerun={stored}")["env.action_masks"]
    assert settings("algo=bc env=CartPole")["env.action_masks"]


def test_explain_says_why_knowledge_has_gone():
    text = explanation(Composer(), ["env=FetchReach", SHIFTED])
    assert "env.knowledge.symmetries = []" in text
    assert "set by a change to the task's id, wrappers or kwargs" in text


def test_a_wrapper_that_hides_the_goals_takes_their_presets_away():
    flat = settings("algo=td3 env=Plane env.wrappers=[gymnasium.wrappers.FlattenObservation]")
    assert (flat["env.goal_task"], flat["algo.inputs.goal_offset"]) == (False, False)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("algo", ["tdmpc2", "gail", "muzero"])
def test_a_single_instance_beats_an_algorithms_count_of_environments(algo):
    assert settings(f"algo={algo} env.single_instance=true")["env.num_envs"] == 1
    with pytest.raises(InputError, match=r"needs env\.num_envs=1"):
        settings(f"algo={algo} env.single_instance=true env.num_envs=2")


@pytest.mark.sampled(1)
@pytest.mark.parametrize("typed", ["+experiment=a", "name=café"])
def test_an_accented_name_is_shown_in_an_ascii_locale(typed):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/a.yaml").write_text("name: café", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = command("rl-train", "-cd", "own", typed, "--cfg", "job", env=ascii_only)
    assert "name: caf\\xe9" in shown.communicate()[0].splitlines()
