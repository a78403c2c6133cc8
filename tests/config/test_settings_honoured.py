"""A setting arrives or is refused with the spelling that works. test_setting_effects.py runs it."""

import dataclasses
import re
from pathlib import Path

import pytest
import yaml
from hydra.conf import HydraConf
from omegaconf import OmegaConf
from schema_walk import every_setting

from rl_train import InputError
from rl_train.cli.train import main
from rl_train.config.catalogue import Catalogue, default_choices
from rl_train.config.checked import check_new
from rl_train.config.compose import Composer
from rl_train.config.hydra_settings import HONOURED, hydra_refusal
from rl_train.config.saved import resumed_job, save_settings
from rl_train.config.trees import flatten, nested, overlay

COMPOSER = Composer()
CHOICES = sorted({setting.choice for setting in every_setting()})


def with_files(files, *overrides):
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text, "utf-8")
    return Composer("mine").compose(overrides)


def experiment(text, *overrides):
    return with_files({"experiment/e.yaml": text}, "+experiment=e", *overrides)


def refusal(capsys, *words):
    assert main(words) == 2
    [line] = capsys.readouterr().err.splitlines()
    return line


# Our schema


@pytest.mark.sampled(3)
@pytest.mark.parametrize("choice", CHOICES)
def test_each_setting_reaches_the_run_or_is_refused_by_name(choice):
    given = choice.split()
    before = COMPOSER.compose(given).config().flat()
    for setting in every_setting():
        if setting.choice != choice or setting.key not in before:
            continue
        value = setting.other_than(before[setting.key])
        if value is None:
            continue
        try:
            after = COMPOSER.compose([*given, f"{setting.key}={value}"]).config().flat()
        except InputError as error:
            assert setting.key.partition(".")[0] in str(error)  # noqa: PT017
        else:
            assert after[setting.key] == value, setting.key


@pytest.mark.sampled(2)
@pytest.mark.parametrize("choice", CHOICES)
def test_no_number_may_be_a_boolean(choice):
    raw = COMPOSER.compose(choice.split()).raw
    for setting in every_setting():
        if setting.choice == choice and setting.types & {int, float} and not setting.is_in_list:
            value = [True] if setting.is_list else True
            value = {"speed": [True, True]} if setting.key == "env.schedule" else value
            with pytest.raises(InputError, match=setting.key.partition(".")[0]):
                check_new(overlay(raw, nested({setting.key: value})))


@pytest.mark.parametrize("group", sorted(default_choices().keys() - {"recipe", "device"}))
def test_a_name_cannot_be_set_by_hand(group):
    other = max(Catalogue().options(group).keys() - {default_choices()[group]}, default="other")
    with pytest.raises(InputError, match=f"{group}.name={other}.* use {group}={other}"):
        COMPOSER.compose([f"{group}.name={other}"])


@pytest.mark.parametrize(
    ("files", "given"),
    [
        ({"experiment/e.yaml": "seed: 1\nalgo: {name: sac}"}, "+experiment=e"),
        ({"presets/all/e.yaml": "- when: {}\n  set: {algo: {name: sac}}"}, "seed=1"),
    ],
)
def test_a_name_in_a_file_is_refused_with_its_line(files, given):
    with pytest.raises(InputError, match=r"e\.yaml, line 2: algo\.name=sac.*algo=sac"):
        with_files(files, given)


def test_a_true_name_and_an_options_own_name_are_kept():
    own = {"algo/mine.yaml": "# @package _global_\ndefaults: [td3, _self_]\nalgo: {name: td3}"}
    job = with_files(own, "algo=mine", "algo.name=td3", "env=FetchPush", "device.name=cpu")
    assert (job.raw["algo"]["name"], job.raw["algo"]["gamma"]) == ("td3", 0.95)
    assert job.config().device.name == "cpu"


# Experiment files


@pytest.mark.parametrize(
    "text",
    [
        "algo: sac\nrecipe: Paper\nalgo.lr: 0.1",
        "defaults: [algo: SAC, /recipe: paper]\nalgo: {lr: 0.1}\nreplay:",
        "defaults: {override algo: sac, recipe: paper}\nalgo.lr: 1e-1",
    ],
)
def test_an_experiment_is_read_as_meant(text):
    assert experiment(text).raw == COMPOSER.compose(["algo=sac", "recipe=paper", "algo.lr=0.1"]).raw


def test_the_command_line_beats_a_choice_in_a_yml_file():
    job = with_files(
        {"experiment/e.yml": "algo: sac\nseed: ???"}, "+experiment=e", "algo=ppo", "seed=4"
    )
    assert (job.raw["algo"]["name"], job.raw["seed"]) == ("ppo", 4)


def test_a_recipe_may_be_only_a_folder_of_presets():
    files = {
        "experiment/e.yaml": "recipe: ours",
        "presets/ours/a.yml": "- {when: {}, set: {seed: 9}}",
    }
    assert with_files(files, "+experiment=e").raw["seed"] == 9


def test_dots_stay_in_keys_that_the_user_chooses():
    assert experiment("env.kwargs: {a.b: 1}").raw["env"]["kwargs"] == {"a.b": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recipe: papr", "Did you mean recipe=paper"),
        ("seed: 1\nlr: 0.1", r"line 2: Unknown setting lr\. Did you mean algo\.lr"),
        ("seed: 1\nsteps: yes", "line 2: steps=true"),
        ("steps: 100,000", "Write 100000"),
        ("algo.lr: 0.1\nalgo: {lr: 0.2}", r"sets algo\.lr twice"),
        ("defaults: [algo: ppo]\nalgo: sac", "algo is chosen twice"),
        ("env: {id: Hopper-v5}", "line 1: .*override /env: Hopper-v5"),
        ("resume: run", "line 1: .*rl-train resume=run"),
        ("seed: ???", "line 1: .*add seed="),
        ("algo: [sac]", "line 1: .*`algo: auto`"),
        ("seed: 1\nsteps:\xa05\neval: {}", "no-break spaces"),
        ("hydra: {searchpath: [a]}", "line 1: .*--config-dir"),
        ("- seed: 1", "not a list"),
        ("defaults:\n- override hydra/launcher: joblib", "line 2: .*launcher=local"),
        ("hydra:\n  job:\n    env_set: {A: b}", "line 3: .*NAME=value"),
        ("hydra.callbacks: {mine: {_target_: a.B}}", r"rl_train\.train"),
        ("env.kwargs.to: ${hydra:runtime.output_dir}", r"use \$\{hydra:run.dir\}"),
    ],
)
def test_a_bad_experiment_gets_the_line_to_write(text, message):
    with pytest.raises(InputError, match=message):
        experiment(text)


# Hydra's schema


def hydra_keys():
    """Those of its schema, and those that its default options add."""
    declared = OmegaConf.to_container(OmegaConf.structured(HydraConf))
    del declared["defaults"]
    tree = overlay(declared, COMPOSER.compose([]).hydra)
    keys = (key for key, _ in flatten(tree, "hydra."))
    return sorted(key for key in keys if re.fullmatch(r"[\w.]+", key))


def test_each_of_hydras_settings_is_honoured_or_refused_with_advice():
    keys = hydra_keys()
    groups = [f"hydra/{group}" for entry in HydraConf().defaults for group in entry]
    assert len(keys) > 50
    for key in [*keys, *groups]:
        if not key.startswith(HONOURED):
            with pytest.raises(InputError, match=rf"^{key} is not supported\. \w"):
                COMPOSER.compose([f"{key}=other"])
    shown = {key.partition("=")[0] for given, _ in FOLDERS for key in given.split()}
    shown |= {"hydra.sweeper.params", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.mode"}
    assert {key for key in keys if hydra_refusal(key, "other") is None} == shown - {"seed", "steps"}


STYLE = "hydra.job.config.override_dirname"
FOLDERS = [
    ("hydra.job.name=mine", r"outputs/mine_\d{8}-\d{6}"),
    ("seed=3", r"outputs/simba_v2_Pendulum_seed3_\d{8}-\d{6}"),
    (
        f"hydra.run.dir=${{hydra:job.override_dirname}} {STYLE}.kv_sep=- {STYLE}.item_sep=_ "
        f"{STYLE}.exclude_keys=[seed] seed=1 steps=5",
        "steps-5",
    ),
]


@pytest.mark.parametrize(("given", "folder"), FOLDERS)
def test_hydras_settings_name_the_folder(given, folder, tmp_path):
    run_dir = COMPOSER.compose(given.split()).run_dir
    assert re.fullmatch(folder, run_dir.relative_to(tmp_path).as_posix())


def test_hydras_runtime_can_be_read_and_its_usual_values_stated(tmp_path):
    text = "demos: ${hydra:runtime.cwd}/d.npz\nhydra: {job: {chdir: false}, mode: RUN}"
    assert experiment(text, "hydra/launcher=basic").raw["demos"] == str(tmp_path / "d.npz")


def test_a_file_may_ask_for_a_sweep(monkeypatch):
    swept = []
    monkeypatch.setattr("rl_train.sweeps.run.run_sweep", lambda given, _: not swept.append(given))
    job = experiment("hydra: {mode: MULTIRUN}")
    assert main(["-cd", "mine", "+experiment=e", "seed=1,2"]) == 0
    assert main(["hydra.mode=MULTIRUN", "algo=td3,sac"]) == 0
    assert swept == [["+experiment=e", "seed=1,2"], ["hydra.mode=MULTIRUN", "algo=td3,sac"]]
    with pytest.raises(InputError, match="rl-train -m"):
        job.require_single_run()


# The command line


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("lr=1e-3", "Did you mean algo.lr?"),
        ("algo.num_envs=4", "Did you mean env.num_envs?"),
        ("algo.hidden=[256, 256]", "Write 'algo.hidden=[256,256]'"),
        ("-m algo.hidden=[256 256] seed=1", "Write 'algo.hidden=[256,256]'"),
        ("algo.hidden=256", "such as [256]"),
        ("algo.hidden=64,64", "'algo.hidden=[64,64]'"),
        ("algo.hidden=(64,64)", "A list is written [1,2]"),
        ("steps=100,000", "Write steps=100000"),
        ("-m steps=100,000", "Write steps=100000"),
        ("steps=1,500", "write steps=1500, or add -m"),
        ("algo.lr=0,001", "Write algo.lr=0.001"),
        ("steps=true", "steps=true: it should be a number"),
        ("--algo td3", "write algo=td3"),
        ("seed=1 --lr=1e-3", "write algo.lr=1e-3"),
        ("--num-envs 4", "write env.num_envs=4"),
        ("--multi-run", "Did you mean --multirun?"),
        ("--config-name mine", "+experiment=NAME"),
        ("-cn mine", "+experiment=NAME"),
        ("mine.yaml", "+experiment=NAME"),
        ("algo = sac", "as in algo=sac"),
        ("env Hopper", "as in env=Hopper"),
        ("+algo=sac", "as in algo=sac"),
        ("~replay", "as in replay=uniform"),
        ("experiment=mapgo", "+experiment=mapgo"),
        ("env.id=Hopper-v5", "Use env=Hopper-v5"),
        ("hydra/launcher=joblib", "Use launcher=local"),
        ("hydra.run.dri=x", "Did you mean hydra.run.dir?"),
        ("hydra.sweep.dir=x", "add -m, or use hydra.run.dir"),
        ("launcher.jobs=2", "add -m"),
        ("-m hydra.run.dir=x", "hydra.sweep.dir"),
    ],
)
def test_a_refusal_gives_the_spelling_that_works(typed, message, capsys):
    assert message in refusal(capsys, *typed.split())


@pytest.mark.parametrize("typed", ["+tag=x", "algo=impala", "algo.foo=1", "--verbose"])
def test_nothing_is_suggested_unless_it_is_close(typed, capsys):
    line = refusal(capsys, typed)
    assert "Unknown" in line
    assert "Did you mean" not in line
    assert "write" not in line


# Stored settings


def stored(**changes):
    job = COMPOSER.compose(["hydra.run.dir=run"])
    job.run_dir.mkdir()
    save_settings(dataclasses.replace(job, raw=overlay(job.raw, changes)))
    return job.run_dir / ".hydra"


def test_a_stored_run_keeps_what_a_new_one_is_refused():
    stored(algo={"name": "mine", "lr": True}, eval={"episodes": 10**6})
    config = resumed_job(["resume=run", "steps=5", "recipe=Tuned"], None).config()
    assert (config.run.steps, config.run.eval.episodes, config.parts["algo"].lr) == (5, 10**6, 1)
    for typed in ("steps=true", "eval.episodes=1e9", "algo.name=sac", "launcher.jobs=2"):
        with pytest.raises(InputError, match=typed.partition("=")[0]):
            resumed_job(["resume=run", typed], None)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("config", lambda data: b""),
        ("config", lambda data: data[: data.index(b"\nenv:")]),
        ("config", lambda data: bytes(len(data))),
        ("config", lambda data: b"- a list"),
        ("config", lambda data: data.replace(b"gamma: ", b"gamma: x")),
        ("hydra", lambda data: b"hydra: 3"),
        ("hydra", lambda data: yaml.dump({"hydra": {"runtime": {"config_sources": [1]}}}).encode()),
        ("overrides", lambda data: b"a: b"),
        ("overrides", lambda data: b"- [\xff"),
    ],
)
def test_a_damaged_file_is_named_on_resume(name, damage):
    path = stored() / f"{name}.yaml"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=rf"\.hydra/{name}\.yaml"):
        resumed_job(["resume=run"], None)
