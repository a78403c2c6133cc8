"""Batched tasks in tensors, and the packages that have their own. Those skip where they lack."""

import json
from ctypes.util import find_library
from importlib.util import find_spec

import numpy as np
import pytest
from support import SMALL, SMALL_OFF_POLICY, assembled, train, weights

from rl_train import InputError
from rl_train.cli import evaluate, export
from rl_train.envs.config import EnvConfig
from rl_train.envs.stock import make_stock_env, make_vector_env
from rl_train.sampling.vector import VectorSampler

PPO = f"algo=ppo {SMALL} env.num_envs=3 algo.rollout=36 algo.epochs=1"
STYLES = [f"env=stateful_envs:{name}-v0 env.vector=true" for name in ("Isaac", "ManiSkill")]


def needs(package):
    return pytest.mark.skipif(find_spec(package) is None, reason=f"needs the {package} extra")


@pytest.mark.parametrize("style", STYLES)
def test_tensors_give_true_transitions_with_no_loop_over_environments(style, monkeypatch):
    monkeypatch.delattr(VectorSampler, "_flatten_one")
    given = "algo.inputs.history=2 env.log_info=[height] +env.schedule.speed=[3,5]"
    with assembled(PPO, style, given) as (run, sampler):
        columns, episodes = sampler.collect(12, run.clock)
    for row, limit in enumerate((2, 3, 4)):
        count = np.arange(12) % limit
        assert columns["obs"][:, row, -2:].T.tolist() == [[*count], [*np.maximum(count - 1, 0)]]
        assert columns["next_obs"][:, row, -2:].T.tolist() == [[*count + 1], [*count]]
        assert (columns["truncated"][:, row] == (count == limit - 1)).all()
    totals = {(one.reward, one.success, one.info["height"]) for _, one in episodes}
    assert totals == {(6, True, (3, 2)), (9, True, (6, 3)), (12, True, (10, 4))}


def test_a_limit_opens_unbounded_actions_to_an_off_policy_learner():
    small = f"{SMALL_OFF_POLICY} algo.critic.hidden=[16] env.num_envs=3 steps=60"
    result = train(STYLES[0], small, "env.action_limit=2")
    assert (result.summary["algo"], result.summary["eval"]["return_mean"]) == ("simba_v2", 2)


@pytest.mark.parametrize("package", ["envpool", "mjlab"])
def test_a_missing_package_names_its_extra(package, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    with pytest.raises(InputError, match=rf"pip install 'rl-train\[{package}\]'"):
        train(f"env={package}:Any-v0")


@needs("envpool")
@pytest.mark.parametrize("name", ["Go1JoystickFlatTerrain-v1", "MetaWorld/DrawerOpen-v3"])
def test_an_envpool_task_trains_repeats_scores_and_exports(name, capsys):
    case = f"{PPO} env=envpool:{name} env.max_episode_steps=10 steps=36"
    first, second = train(case).run_dir, train(case).run_dir
    assert weights(first) == weights(second)

    def score(seed):
        capsys.readouterr()
        bare = f"{first}/policy.safetensors"
        assert evaluate.main([bare, "--episodes=1", f"--seed={seed}", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["return_mean"]

    assert score(1) == score(1) != score(2)
    assert export.main([str(first), "policy.onnx"]) == 0


@needs("envpool")
def test_envpool_keeps_to_the_runs_threads_and_suggests_a_name():
    pool = make_vector_env(EnvConfig(id="envpool:CartPole-v1"), 8, threads=2)
    pool.reset(seed=0)
    assert pool.unwrapped._pool.config["num_threads"] == 2
    with pytest.raises(InputError, match="Did you mean envpool:CartPole-v1"):
        train("env=envpool:Cartpol-v1")


@needs("envpool")
@pytest.mark.skipif(not find_library("EGL"), reason="needs EGL")
def test_an_envpool_task_is_drawn():
    with make_stock_env(EnvConfig(id="envpool:Hopper-v4"), render_mode="rgb_array") as env:
        env.reset(seed=0)
        assert env.render().std() > 10


@needs("mjlab")
def test_an_mjlab_episode_ends_on_its_true_last_observation(capsys):
    case = f"{PPO} env=mjlab:Mjlab-Cartpole-Swingup env.max_episode_steps=4 steps=36"
    with assembled(case) as (run, sampler):
        columns = sampler.collect(8, run.clock).columns
    assert (columns["truncated"] == (np.arange(8) % 4 == 3)[:, None]).all()
    assert (columns["next_obs"][:3] == columns["obs"][1:4]).all()
    assert (columns["next_obs"][3] != columns["obs"][4]).any(-1).all()

    folder = train(case).run_dir
    capsys.readouterr()
    assert evaluate.main([f"{folder}/policy.safetensors", "--episodes=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["episodes"] == 1
